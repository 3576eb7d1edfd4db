#!/usr/bin/env bash
# Runs one file of the console's tests, with the program that $AQUES names.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source scripts/environment.sh
activate
node_modules tests/console >/dev/null
[[ $1 != browser ]] || find_chromium
exec node --test-reporter=spec "${@:2}" "tests/console/$1.test.ts"
