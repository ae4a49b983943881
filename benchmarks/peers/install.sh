#!/usr/bin/env bash
# Installs the pinned heavy peers into the user's cache folder, and prints the
# prefix that holds them.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
# shellcheck source=tools/offline/cache.sh
source "$here/../../tools/offline/cache.sh"

# install_peers PREFIX
install_peers() {
  local suite package sha256
  install_conda_packages "$here/conda.lock" "$1"
  install_conda_packages "$here/ggml.lock" "$1/ggml"
  while read -r suite package sha256; do
    unpack_debian_package binary "$suite" "$package" "$sha256" "$1"
  done < <(entries "$here/debian.lock")
}

[[ $(uname -sm) == "Linux x86_64" ]] || fail "the peers are pinned for x86-64 Linux."
prefix="$cache/peers-$(cat "$here"/*.lock | digest)"
once "$prefix" install_peers
echo "$prefix"
