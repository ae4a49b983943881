#!/usr/bin/env bash
# Runs the opencl backend's tests on Mesa's Rusticl, so that none of them passes
# only on PoCL. On a bare Debian machine, run it as root.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")/.."

icd=/etc/OpenCL/vendors/rusticl.icd
if [[ ! -e $icd ]]; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends mesa-opencl-icd >/dev/null
fi

# The loader takes one vendor's file in place of a folder, and llvmpipe is
# Mesa's device on the CPU. Without a cache that the sandbox lets it write, it
# compiles again for every launch. Bazel cannot see the driver change, so it
# reuses no result.
shaders=$(mktemp -d)
trap 'rm -rf "$shaders"' EXIT
tools/bazel test --nocache_test_results \
  --test_env="OCL_ICD_VENDORS=$icd" --test_env=RUSTICL_ENABLE=llvmpipe \
  --test_env="MESA_SHADER_CACHE_DIR=$shaders" --sandbox_writable_path="$shaders" \
  //backends/opencl:all

log=bazel-testlogs/backends/opencl/conformance_test/test.log
if ! grep 'backend/start: .* on llvmpipe' "$log"; then
  echo "The tests did not run on Rusticl; see $log." >&2
  exit 1
fi
