# shellcheck shell=bash
# Installs the pinned tools and libraries, once, outside the checkout.

cache=${AQUES_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/aques}
duckdb_version=1.4.3
duckdb_sha256=502bcc065fabfd50fece0549300d2710063ea540e74a2c57e6c7d36342227186

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

# Prints the folder of the environment that the file $1 describes. A changed file gets a new folder.
environment() {
  local prefix installer
  prefix=$cache/$(basename "$1" .yml)-$(sha256sum "$1" | cut -c1-12)
  if [[ ! -e $prefix/.complete ]]; then
    installer=$(type -P micromamba mamba conda | head -n 1) || true
    [[ -n $installer ]] || fail "error: ./dev needs micromamba, mamba or conda, and found none on PATH" \
      "hint: micromamba is one file and needs no root: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
    echo "Installing $1 into $prefix" >&2
    rm -rf "$prefix"
    "$installer" env create --yes --quiet --prefix "$prefix" --file "$1" >&2 || fail "error: could not install $1"
    touch "$prefix/.complete"
  fi
  echo "$prefix"
}

# libduckdb comes without its C++ headers; its makers ship them in their npm package.
install_duckdb_headers() {
  local target=$1/include/duckdb-$duckdb_version scratch
  [[ -d $target ]] && return
  scratch=$(mktemp -d "$1/duckdb.XXXXXX")
  (cd "$scratch" && npm pack --silent "duckdb@$duckdb_version" >/dev/null)
  sha256sum --check --quiet <<<"$duckdb_sha256  $scratch/duckdb-$duckdb_version.tgz"
  tar -xzf "$scratch/duckdb-$duckdb_version.tgz" -C "$scratch" --strip-components=4 package/src/duckdb/src/include
  mv "$scratch/include" "$target"
  rm -rf "$scratch"
}

# Installs the npm packages that the folder $1 locks, links them there as node_modules, and prints where they are.
node_modules() {
  local prefix scratch
  prefix=$cache/npm-$(sha256sum "$1/package-lock.json" | cut -c1-12)
  if [[ ! -d $prefix ]]; then
    scratch=$(mktemp -d "$prefix.XXXXXX")
    cp "$1/package.json" "$1/package-lock.json" "$scratch"
    npm ci --prefix "$scratch" --ignore-scripts --no-audit --no-fund --loglevel=error >&2 ||
      fail "error: could not install the packages of $1/package.json"
    mv -T "$scratch" "$prefix" 2>/dev/null || rm -rf "$scratch" # Another build may have been quicker.
  fi
  ln -sfnT "$prefix/node_modules" "$1/node_modules"
  echo "$prefix/node_modules"
}

# Names the browser for the console's tests in $CHROMIUM. conda-forge has none, so root gets Debian's.
find_chromium() {
  CHROMIUM=${CHROMIUM:-$(type -P chromium chromium-browser google-chrome | head -n 1)} || true
  if [[ -z $CHROMIUM ]] && ((EUID == 0)) && type -P apt-get >/dev/null; then
    echo "Installing Debian's chromium" >&2
    apt-get update -qq >&2
    DEBIAN_FRONTEND=noninteractive apt-get install -qq -o DPkg::Lock::Timeout=600 --no-install-recommends chromium >&2
    CHROMIUM=$(type -P chromium)
  fi
  [[ -n $CHROMIUM ]] || fail "error: the console's tests need Chromium" "hint: install it, or name it in \$CHROMIUM"
  export CHROMIUM
}

# Puts the build environment first on PATH and points the compiler at it.
activate() {
  AQUES_PREFIX=$(environment environment.yml)
  export AQUES_PREFIX
  export PATH=$AQUES_PREFIX/bin:$PATH
  export CXX="ccache x86_64-conda-linux-gnu-g++" CXX_LD=mold AR=x86_64-conda-linux-gnu-ar
  export CPPFLAGS="-isystem $AQUES_PREFIX/include -isystem $AQUES_PREFIX/include/duckdb-$duckdb_version"
  export LDFLAGS="-L$AQUES_PREFIX/lib -Wl,-rpath,$AQUES_PREFIX/lib"
  export PKG_CONFIG_PATH=$AQUES_PREFIX/lib/pkgconfig:$AQUES_PREFIX/share/pkgconfig
  export CCACHE_NOHASHDIR=1
  install_duckdb_headers "$AQUES_PREFIX"
}
