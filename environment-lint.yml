# What `./dev lint` needs.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1
  - clang-22=22.1  # holds the builtin headers that clang-tidy parses
  - shellcheck=0.11
  - ruff=0.16
  - mypy=2.3
