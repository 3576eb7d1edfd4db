#!/usr/bin/env bash
# Runs tests of this folder, after installing the drivers that they need:  run.sh AQUES TEST...
set -euo pipefail
export AQUES_PROGRAM
AQUES_PROGRAM=$(realpath "$1")
shift
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source scripts/environment.sh
activate

# conda-forge has no JDBC driver. Debian's is unpacked into the cache, which needs no root.
jdbc_jar() {
  local folder=$cache/jdbc jar=usr/share/java/postgresql.jar
  if [[ ! -e $folder/$jar ]]; then
    type -P apt-get >/dev/null || fail "error: the JDBC tests need Debian's libpostgresql-jdbc-java" \
      "hint: elsewhere, set AQUES_JDBC_JAR to the driver's jar"
    mkdir -p "$folder/lists/partial"
    local apt=(apt-get -qq -o "Dir::State::lists=$folder/lists" -o "Dir::Cache=$folder" -o "APT::Sandbox::User=$(id -un)")
    (cd "$folder" && "${apt[@]}" update && "${apt[@]}" download libpostgresql-jdbc-java &&
      dpkg-deb --extract ./*.deb . && rm -r ./*.deb lists) >&2 || fail "error: could not fetch the JDBC driver"
  fi
  echo "$folder/$jar"
}

if [[ $* == *test_drivers* ]]; then
  node_modules tests/clients >/dev/null
  AQUES_JAVA=$(environment environment-clients.yml)/lib/jvm/bin/java
  AQUES_JDBC_JAR=${AQUES_JDBC_JAR:-$(jdbc_jar)}
  export AQUES_JAVA AQUES_JDBC_JAR
fi
cd tests/clients
exec python -B -m unittest "$@"
