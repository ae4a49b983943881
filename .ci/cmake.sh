#!/usr/bin/env bash
# Builds examples/consumer with CMake, and the newest compiler and libraries.
set -euo pipefail
strake=$(readlink -f "$(dirname "$0")/..")
# shellcheck source=tools/offline/cache.sh
source "$strake/tools/offline/cache.sh"

lock="$strake/tools/cmake/conda.lock"
prefix="$cache/cmake-$(digest <"$lock")"
once "$prefix" install_conda_packages "$lock"
scratch=${1:-$(mktemp -d)}
(($#)) || trap 'rm -rf "$scratch"' EXIT

export PATH="$prefix/bin:$PATH" CMAKE_GENERATOR=Ninja CMAKE_BUILD_TYPE=Release
export CC=x86_64-conda-linux-gnu-gcc CXX=x86_64-conda-linux-gnu-g++
export CMAKE_PREFIX_PATH="$prefix" LDFLAGS="-Wl,-rpath,$prefix/lib"
CMAKE_BUILD_PARALLEL_LEVEL=$(nproc)
export CMAKE_BUILD_PARALLEL_LEVEL

# As in tools/defs.bzl.
warnings="-Wall -Wextra -Wno-missing-field-initializers -Wno-maybe-uninitialized"

# Installed, without exceptions or RTTI. The two libraries named are left out,
# which must cost only the targets that use them.
cmake -S "$strake" -B "$scratch/strake" -DSTRAKE_WITHOUT="cpuinfo;protozero" \
  -DCMAKE_CXX_FLAGS="-fno-exceptions -fno-rtti $warnings" |
  tee "$scratch/log"
grep -q 'without cpuinfo, these are left out: strake::host_info$' "$scratch/log"
cmake --build "$scratch/strake" -- --quiet
cmake --install "$scratch/strake" --prefix "$scratch/prefix" >/dev/null
cmake -S "$strake/examples/consumer" -B "$scratch/installed" \
  -DCMAKE_PREFIX_PATH="$scratch/prefix"
cmake --build "$scratch/installed" -- --quiet
ctest --test-dir "$scratch/installed" --output-on-failure

# Fetched, and so through add_subdirectory(), with the default options.
cmake -S "$strake/examples/consumer" -B "$scratch/fetched" \
  -DSTRAKE_GIT_URL="file://$strake" -DSTRAKE_GIT_TAG="$(git -C "$strake" rev-parse HEAD)"
cmake --build "$scratch/fetched" --target to_planes strake_starter -- --quiet
ctest --test-dir "$scratch/fetched" --output-on-failure --tests-regex to_planes
