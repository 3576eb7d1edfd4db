#!/usr/bin/env bash
# Runs one query across two nodes on generated data, and shows how it was answered. `./dev demo` starts it.
# With --console, the nodes then keep running for a browser.
set -euo pipefail
if (($# > 1)) || [[ ${1:---console} != --console ]]; then
  echo "usage: ./dev demo [--console]" >&2
  exit 2
fi
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
PATH=$(dirname "${AQUES:-$here/../../build/aques}"):$PATH
folder=$(mktemp -d)
cd "$folder"

clean_up() {
  jobs -p | xargs -r kill 2>/dev/null || true
  wait
  rm -rf "$folder"
}
trap clean_up EXIT

heading() {
  printf '\n== %s\n\n' "$1"
}

# Prints a command, then runs it.
show() {
  echo "\$ $*"
  "$@"
}

# Tries a command, quietly, until it succeeds. The last try shows why it does not.
await() {
  for _ in {1..200}; do
    if "$@" &>/dev/null; then return; fi
    sleep 0.05
  done
  cat ./*.log >&2
  "$@"
}

# Prints the first of four free ports in a row.
free_ports() {
  python -c '
import contextlib, random, socket
while True:
    first = random.randrange(20000, 30000)
    with contextlib.suppress(OSError):
        for port in range(first, first + 4):
            socket.create_server(("127.0.0.1", port)).close()
        break
print(first)'
}

heading "A small business: customers in SQLite at the office, orders in Parquet and products in CSV at the depot"
python -c 'import sqlite3, sys; sqlite3.connect("crm.sqlite").executescript(sys.stdin.buffer.read().decode())' \
  <"$here/crm.sql"
duckdb -init /dev/null -bail <"$here/sales.sql"
show aques init office --name office --port "$(free_ports)" | grep -v '^next'
show aques init depot --name depot --port "$(free_ports)" | grep -v '^next'
show aques source add office crm crm.sqlite --share
show aques source add depot sales orders.parquet --share
show aques source add depot catalog products.csv --share

heading "Each site runs a node, and accepts the other's key"
show aques peer add office "$(aques id depot)"
show aques peer add depot "$(aques id office)"
for node in office depot; do
  echo "\$ aques serve $node &"
  aques serve "$node" >"$node.log" 2>&1 &
  await grep -qs '^ready' "$node.log"
  grep '^ready' "$node.log"
done
await aques query --node office "DESCRIBE sales.orders"
await aques query --node office "DESCRIBE catalog.products"
show aques query --node office "SHOW TABLES"

heading "One query over all three, asked at the office"
query=$(<"$here/query.sql")
printf '$ aques query --node office "%s"\n\n' "$query"
aques trace office --width 40 >conversation 2>trace.log &
tracer=$!
await test -s trace.log
aques query --node office "$query"
kill "$tracer"
wait "$tracer"

heading "The plan, with the SQL that was sent to each source or peer"
aques query --node office "EXPLAIN $query"

heading "What the office's agents said to each other, and to the depot's, in KQML"
cat conversation

heading "Now query your own data"
cat <<'TEXT'
  build/aques query -s sales=sales.csv "SELECT count(*) FROM sales"
  build/aques query -s shop=shop.sqlite -s crm=postgresql://me@host/crm "SHOW TABLES"

A source is a database's URL, or the path of a SQLite or DuckDB database, a CSV, Parquet or JSON file, a glob or
a folder. `build/aques --help` lists the commands that link sites, as this demo did.
TEXT

if (($#)); then
  aques query --node office --detach "$query" >/dev/null 2>&1
  heading "The office's console is running. Ctrl-C stops the demo and removes its data"
  grep '^console' office.log
  trap exit INT TERM
  wait
fi
