# shellcheck shell=bash
# A local Bazel registry: the libraries from Debian and conda-forge, and small
# stand-ins for the rule sets that they and Bazel ask for.

# Provided by install.sh.
declare here

# Sources are unpacked under $modules and listed under $registry.
declare modules registry

# module NAME VERSIONS [LINE...]: registers $modules/NAME under each of the
# space-separated VERSIONS, with the LINEs as its module file.
module() {
  local name=$1 versions=$2 version entry
  shift 2
  mkdir -p "$modules/$name"
  touch "$modules/$name/WORKSPACE"
  [[ -e "$modules/$name/BUILD" ]] || touch "$modules/$name/BUILD.bazel"
  for version in $versions; do
    entry="$registry/modules/$name/$version"
    mkdir -p "$entry"
    printf '%s\n' "module(name = '$name', version = '$version')" "$@" |
      tee "$modules/$name/MODULE.bazel" >"$entry/MODULE.bazel"
    echo "{\"type\": \"local_path\", \"path\": \"$name\"}" >"$entry/source.json"
  done
}

# native_rules FILE RULE...: a .bzl file that forwards to Bazel's own rules.
native_rules() {
  local file="$modules/$1" rule
  shift
  mkdir -p "$(dirname "$file")"
  touch "$(dirname "$file")/BUILD"
  for rule in "$@"; do
    printf 'def %s(**kwargs):\n    native.%s(**kwargs)\n' "$rule" "$rule"
  done >"$file"
}

# built_in FILE NAME: a .bzl file that exports one of Bazel's own globals. A
# file cannot both read and define a name, so it takes two.
built_in() {
  echo "value = $2" >"$modules/${1%.bzl}_value.bzl"
  printf 'load(":%s_value.bzl", "value")\n%s = value\n' \
    "$(basename "$1" .bzl)" "$2" >"$modules/$1"
}

write_rule_sets() {
  local prefix=$1 rule
  local cc_rules=(cc_binary cc_import cc_library cc_shared_library cc_test)
  native_rules rules_cc/cc/defs.bzl "${cc_rules[@]}" cc_toolchain{,_suite}
  for rule in "${cc_rules[@]}"; do
    native_rules "rules_cc/cc/$rule.bzl" "$rule"
  done
  mkdir "$modules/rules_cc/cc/common"
  touch "$modules/rules_cc/cc/common/BUILD"
  built_in rules_cc/cc/common/cc_common.bzl cc_common
  built_in rules_cc/cc/common/cc_info.bzl CcInfo
  cat >"$modules/rules_cc/cc/find_cc_toolchain.bzl" <<END
load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")
find_cc_toolchain, use_cc_toolchain = find_cpp_toolchain, use_cpp_toolchain
END
  module rules_cc "0.0.11 0.2.14 0.2.16"

  native_rules rules_java/java/defs.bzl java_{binary,import,library,test}
  module rules_java 7.6.5
  native_rules rules_python/python/defs.bzl py_{binary,library,test}
  module rules_python 0.22.1

  native_rules rules_license/rules/license.bzl
  printf 'def license(name, **_):\n    native.filegroup(name = name, %s)\n' \
    'applicable_licenses = []' >"$modules/rules_license/rules/license.bzl"
  module rules_license 0.0.3

  local skylib="$modules/bazel_skylib"
  mkdir "$skylib/lib"
  touch "$skylib/lib/BUILD"
  cp "$skylib/usr/share/bazel/tools/skylib/lib/selects.bzl" "$skylib/lib"
  cp "$skylib/usr/share/bazel/tools/skylib/bzl_library.bzl" "$skylib"
  module bazel_skylib 1.7.1

  cp -r "$prefix"/share/bazel/install/*/platforms "$modules/platforms"
  module platforms "0.0.7 0.0.9 1.0.0" \
    "host = use_extension('//host:extension.bzl', 'host_platform')" \
    "use_repo(host, 'host_platform')"

  module apple_support 1.23.1
  module buildozer 7.1.2
  module protobuf 3.19.6
  module rules_proto 4.0.0
  module zlib 1.3.1.bcr.3
}

# copy_conda_licence PREFIX NAME: it is in the package, but is not installed.
copy_conda_licence() {
  local package
  package=$(grep -ohP '"extracted_package_dir": "\K[^"]+' "$1/conda-meta/$2"-*.json)
  cp "$package"/info/licenses/LICENSE* "$modules/$2"
}

write_libraries() {
  local prefix=$1 name
  local rules=(
    "bazel_dep(name = 'bazel_skylib', version = '1.7.1')"
    "bazel_dep(name = 'platforms', version = '1.0.0')"
    "bazel_dep(name = 'rules_cc', version = '0.2.14')"
    "bazel_dep(name = 'rules_license', version = '0.0.3')"
  )
  local abseil="bazel_dep(name = 'abseil-cpp', version = '20240722.0')"

  # These are laid out as their upstream archives are.
  mkdir -p "$modules"/{cli11,dlpack,nlohmann_json}/include "$modules/eigen"
  cp -r "$prefix/include/CLI" "$modules/cli11/include"
  cp -r "$prefix/include/dlpack" "$modules/dlpack/include"
  cp -r "$prefix/include/nlohmann" "$modules/nlohmann_json/include"
  cp -r "$prefix/include/eigen3/." "$modules/eigen"
  mv "$modules/protozero/usr/include" "$modules/protozero"
  copy_conda_licence "$prefix" cli11
  copy_conda_licence "$prefix" nlohmann_json
  cp "$modules"/cpuinfo/usr/share/doc/libcpuinfo0/copyright "$modules/cpuinfo/LICENSE"
  cp "$modules"/protozero/usr/share/doc/*/copyright "$modules/protozero/LICENSE.md"
  for name in cli11 cpuinfo dlpack eigen nlohmann_json protozero xxhash; do
    cp "$here/../third_party/$name.BUILD" "$modules/$name/BUILD.bazel"
  done

  # Under the versions that any release of Strake has asked for.
  module abseil-cpp "20240722.0 20250814.1" "${rules[@]}" \
    "bazel_dep(name = 'googletest', version = '1.16.0', repo_name = 'com_google_googletest')"
  module cli11 "2.4.2 2.6.2" "${rules[@]}"
  module cpuinfo "0.0.0-20250925-877328f 0.0.0-20260312-7607ca5" "${rules[@]}"
  module dlpack "1.3 1.3.bcr.1" "${rules[@]}"
  module eigen "3.4.0 3.4.0.bcr.3" "${rules[@]}"
  module google_benchmark "1.9.1 1.9.5" "${rules[@]}"
  module googletest "1.16.0 1.17.0.bcr.2" "${rules[@]}"
  module highway "1.2.0 1.3.0.bcr.1" "${rules[@]}"
  module nlohmann_json "3.11.3 3.12.0.bcr.2" "${rules[@]}"
  module re2 "2024-07-02 2025-11-05.bcr.1" "${rules[@]}" "$abseil"
  module xxhash "0.8.3 0.8.3.bcr.1" "${rules[@]}"
  touch "$modules/protozero/WORKSPACE"
}

# write_registry PREFIX ROOT
write_registry() {
  local prefix=$1 root=$2 name kind suite package sha256 spare_suite spare_sha256
  modules="$root/modules"
  registry="$root/registry"
  mkdir -p "$modules" "$registry"
  echo '{"module_base_path": "../modules"}' >"$registry/bazel_registry.json"
  while read -r -u 3 name kind suite package sha256 spare_suite spare_sha256; do
    if [[ -n $spare_suite ]]; then
      (unpack_debian_package "$kind" "$suite" "$package" "$sha256" "$modules/$name") &&
        continue
      say "taking the older $package of Debian $spare_suite instead"
      suite=$spare_suite sha256=$spare_sha256
    fi
    unpack_debian_package "$kind" "$suite" "$package" "$sha256" "$modules/$name"
  done 3< <(entries "$here/debian.lock")
  write_rule_sets "$prefix"
  write_libraries "$prefix"
}
