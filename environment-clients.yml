# What the tests of the PostgreSQL listener need, beside the drivers in environment.yml.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openjdk=21
