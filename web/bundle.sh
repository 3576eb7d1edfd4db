#!/usr/bin/env bash
# Installs the page's packages if they are missing, and runs bundle.js.
set -euo pipefail
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
# shellcheck source=scripts/environment.sh
source "$here/../scripts/environment.sh"
(cd "$here/.." && activate && node_modules web >/dev/null)
exec node "$here/bundle.js" "$@"
