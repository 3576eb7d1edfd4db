# What building and testing need. `./dev` installs it outside the checkout.
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Build
  - gxx_linux-64=14.4
  - meson=1.12
  - ninja=1.13
  - pkg-config=0.29
  - ccache=4.14
  - mold=2.40
  - nodejs=26
  # Runtime
  - cppzmq=4.11
  - zeromq=4.3.5
  - libboost-headers=1.91
  - nlohmann_json=3.12
  - spdlog=1.17
  - libsodium=1.0
  - zstd=1.5
  # SQL, sources and the command
  - libduckdb=1.4.3
  - libpq=18
  - libsqlite=3.54
  - mariadb-connector-c=3.4
  - cli11=2.7
  # Clients' faces
  - cpp-httplib=0.43
  - openssl=3.6
  - readline=8.3
  # Tests
  - doctest=2.5
  - rapidcheck=2023.4
  - postgresql=18
  - mysql-server=9.6
  - duckdb-cli=1.4.3
  - psycopg=3.3
