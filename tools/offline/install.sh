#!/usr/bin/env bash
# Installs Bazel and a local module registry, unless they are there already,
# and prints the path of a script that runs Bazel with them.
set -euo pipefail

here=$(dirname "$(readlink -f "$0")")
# shellcheck source=tools/offline/cache.sh
source "$here/cache.sh"
# shellcheck source=tools/offline/registry.sh
source "$here/registry.sh"

# write_launcher PREFIX ROOT
write_launcher() {
  local prefix=$1 root=$2 module
  {
    echo "common '--registry=file://${root// /%20}/registry'"
    echo "common --repository_disable_download --lockfile_mode=off"
    echo "common '--repo_env=STRAKE_SDK_PREFIX=$prefix'"
    echo "build '--disk_cache=$cache/actions'"
    # WORKSPACE mode has no registry. Strake's macro takes the libraries from
    # the variable, and the rest are what Bazel itself would download.
    echo "common '--repo_env=STRAKE_OFFLINE_MODULES=$root/modules'"
    for module in bazel_skylib rules_cc rules_java rules_license rules_python; do
      echo "common '--override_repository=$module=$root/modules/$module'"
    done
  } >"$root/bazelrc"

  # conda-forge's own wrapper splits quoted arguments, and its helper programs
  # find their libraries only from this install base.
  local command=(
    "$prefix/bin/bazel-real"
    "--install_base=$(echo "$prefix"/share/bazel/install/*)"
    "--server_javabase=$prefix/lib/jvm"
    "--output_user_root=$cache/output"
    "--bazelrc=$root/bazelrc"
  )
  cat >"$root/bazel" <<END
#!/usr/bin/env bash
[[ "\$*" == --version ]] && exec ${command[0]@Q} --version
exec ${command[*]@Q} "\$@"
END
  chmod +x "$root/bazel"
}

install_libraries() {
  write_registry "$@"
  write_launcher "$@"
  say "set-up is complete"
}

[[ $(uname -sm) == "Linux x86_64" ]] ||
  fail "this set-up is for x86-64 Linux; on this machine, use Bazelisk."
require "${CC:-g++}" "install a C++20 compiler, such as g++ 12 or later"

prefix="$cache/tools-$(digest <"$here/conda.lock")"
root="$cache/libraries-$(cat "$here"/*.{lock,sh} "$here"/../third_party/*.BUILD | digest)"
once "$prefix" install_conda_packages "$here/conda.lock"
once "$root" install_libraries "$prefix"
echo "$root/bazel"
