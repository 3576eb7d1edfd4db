# What `./dev bench tpch` and `./dev bench tpcds` need.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - trino-server=434  # the peer, and the generator of TPC-H
  - mysql-client=9.6
  - python-duckdb=0.9.2  # an old release, because it has the TPC-DS queries and generator built in
