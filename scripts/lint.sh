# shellcheck shell=bash
# Checks format, style and types, with warnings as errors.

# Prints the files named on the command line, or else all of the project's, that match the pattern $1.
matching() {
  local pattern=$1
  shift
  if (($#)); then printf '%s\n' "$@"; else git ls-files --cached --others --exclude-standard; fi | grep -E "$pattern" || true
}

page_files='^(web|tests/console)/.*\.(ts|js|css|json)$'

lint_page() {
  [[ -n $(matching "$page_files" "$@") ]] || return 0
  node_modules web >/dev/null
  node_modules tests/console >/dev/null
  web/node_modules/.bin/biome check --error-on-warnings web tests/console
  web/node_modules/.bin/tsc --project web
  web/node_modules/.bin/tsc --project tests/console
}

lint() {
  local tools
  tools=$(environment environment-lint.yml)/bin
  matching '\.[ch]pp$' "$@" | xargs -r "$tools/clang-format" --dry-run --Werror
  matching '^dev$|^\.ci/run$|\.sh$' "$@" | xargs -r "$tools/shellcheck" --external-sources
  matching '\.py$' "$@" | xargs -r "$tools/ruff" check --quiet
  matching '\.py$' "$@" | xargs -r "$tools/ruff" format --quiet --check
  matching '\.py$' "$@" | xargs -r "$tools/mypy" --strict --python-version 3.13 --cache-dir build/mypy \
    --python-executable "$AQUES_PREFIX/bin/python"
  lint_page "$@"
  matching '\.cpp$' "$@" | xargs -r -n 1 -P "$(nproc)" "$tools/clang-tidy" --quiet -p build \
    --extra-arg="--gcc-toolchain=$AQUES_PREFIX" --extra-arg=--target=x86_64-conda-linux-gnu \
    --extra-arg="--sysroot=$AQUES_PREFIX/x86_64-conda-linux-gnu/sysroot"
}

format() {
  local tools
  tools=$(environment environment-lint.yml)/bin
  matching '\.[ch]pp$' "$@" | xargs -r "$tools/clang-format" -i
  matching '\.py$' "$@" | xargs -r "$tools/ruff" format --quiet
  if [[ -n $(matching "$page_files" "$@") ]]; then
    activate
    "$(node_modules web)/.bin/biome" check --write --linter-enabled=false web tests/console
  fi
}
