#!/usr/bin/env bash
# Runs a throwaway database server for tests and benchmarks:
#
#   server.sh postgres|mysql FOLDER [PORT [SERVER_OPTION]...]
#
# Keeps the data and a Unix socket in FOLDER, and reuses data that is there. With a PORT other than 0 it also listens
# on loopback. Prints "ready" once the server answers, and stops it when standard input closes, so that no server
# outlives its caller. PostgreSQL's superuser is `postgres` and MySQL's is `root`; neither has a password.
set -euo pipefail
kind=$1
folder=$(realpath --canonicalize-missing "$2")
port=${3:-0}
options=("${@:4}")
mkdir -p "$folder"

# PostgreSQL refuses root. In a user namespace it sees another user, who can still read root's files.
as_user=()
((EUID != 0)) || as_user=(unshare --user --map-user=1000 --map-group=1000)

start_postgres() {
  if [[ ! -d $folder/data ]]; then
    "${as_user[@]}" initdb --no-sync --username=postgres --encoding=UTF8 --locale=C.UTF-8 --auth=trust "$folder/data"
    printf '%s\n' 'local all postgres trust' 'host all postgres 127.0.0.1/32 trust' \
      'local all all scram-sha-256' 'host all all 127.0.0.1/32 scram-sha-256' >"$folder/data/pg_hba.conf"
  fi
  local listen=(-c listen_addresses= -p 5432)
  ((port == 0)) || listen=(-c listen_addresses=127.0.0.1 -p "$port")
  "${as_user[@]}" postgres -D "$folder/data" -k "$folder" -c fsync=off "${listen[@]}" "${options[@]}" &
  stop_signal=INT
  probe=(pg_isready --host="$folder" --port="${listen[3]}" --username=postgres)
}

start_mysql() {
  local common=(--no-defaults --user="$(id -un)" --datadir="$folder/data" --innodb-flush-method=nosync
    --innodb-doublewrite=OFF --innodb-redo-log-capacity=64M --skip-log-bin --tmpdir="$folder")
  [[ -d $folder/data ]] || mysqld "${common[@]}" --initialize-insecure
  local listen=(--skip-networking)
  ((port == 0)) || listen=(--bind-address=127.0.0.1 --port="$port")
  mysqld "${common[@]}" --socket="$folder/mysql.sock" --mysqlx=OFF "${listen[@]}" "${options[@]}" &
  stop_signal=TERM
  probe=(test -S "$folder/mysql.sock")
}

exec 3>&1 4>&2 >>"$folder/log" 2>&1
rm -f "$folder/mysql.sock"
trap 'tail -n 20 "$folder/log" >&4' EXIT
"start_$kind" 3>&- 4>&- </dev/null
server=$!
until "${probe[@]}"; do
  kill -0 "$server"
  sleep 0.05
done
trap 'kill -"$stop_signal" "$server"; wait "$server"' EXIT
echo ready >&3
cat >/dev/null
