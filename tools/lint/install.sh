#!/usr/bin/env bash
# Installs the pinned formatters, linters and Python oracles into the user's
# cache folder, and prints the folder that holds the programs.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
# shellcheck source=tools/offline/cache.sh
source "$here/../offline/cache.sh"

prefix="$cache/lint-$(digest <"$here/conda.lock")"
once "$prefix" install_conda_packages "$here/conda.lock"
echo "$prefix/bin"
