load("//tools:defs.bzl", "PUBLIC", "strake_cc_binary", "strake_cc_library", "strake_cc_test")
load("//tools:dist.bzl", "dist")

exports_files(["plugin.lds"])

config_setting(
    name = "gcc",
    flag_values = {"@bazel_tools//tools/cpp:compiler": "gcc"},
    visibility = PUBLIC,
)

config_setting(
    name = "gcc_x86_64",
    constraint_values = ["@platforms//cpu:x86_64"],
    flag_values = {"@bazel_tools//tools/cpp:compiler": "gcc"},
    visibility = PUBLIC,
)

# .bazelrc sets the define, so a project that depends on Strake does not. clang
# would record absolute paths, which Bazel refuses.
config_setting(
    name = "precompile",
    define_values = {"strake_precompile": "true"},
    flag_values = {"@bazel_tools//tools/cpp:compiler": "gcc"},
    visibility = PUBLIC,
)

strake_cc_library(
    name = "sanitizer_defaults",
    srcs = ["sanitizer_defaults.cc"],
    visibility = ["//:__subpackages__"],
    alwayslink = True,
)

strake_cc_library(
    name = "strake_main",
    srcs = ["strake.cc"],
    deps = [
        "//tools/cli:backends_command",
        "//tools/cli:command",
        "//tools/cli:conformance_command",
        "//tools/cli:convert_command",
        "//tools/cli:image_command",
        "//tools/cli:layout_command",
        "//tools/cli:platform_command",
        "//tools/cli:run_command",
        "//tools/cli:tensors_command",
    ],
)

strake_cc_binary(
    name = "strake",
    data = ["//:plugins"],
    visibility = PUBLIC,
    deps = [
        ":strake_main",
        "@strake_sdks//:runtime_path",
    ],
)

# The same program with no tie to this machine's SDKs.
strake_cc_binary(
    name = "relocatable_strake",
    linkopts = ["-Wl,-rpath,$$ORIGIN/../lib"],
    deps = [":strake_main"],
)

dist(
    name = "dist",
    folders = {
        "//:LICENSE": ".",
        "//backends:plugin_abi.h": "include/strake/backends",
        "//backends/cpu": "lib/strake",
        "//backends/sim": "lib/strake",
        "//examples/platform:Heron1.ini": "share/strake",
        "//examples/platform:Kestrel2.ini": "share/strake",
        "//examples/plugin:starter.c": "share/strake",
        "@strake_licences": "licences",
    },
    program = ":relocatable_strake",
    program_path = "bin/strake",
    root = "strake-0.2.0",
)

strake_cc_test(
    name = "dist_test",
    srcs = ["dist_test.cc"],
    data = [":dist"],
    deps = [
        "//platform/testing:subprocess",
        "//tools/testing:unpacked_dist",
    ],
)

strake_cc_test(
    name = "dist_public_data_test",
    srcs = ["dist_public_data_test.cc"],
    data = [":dist"],
    tags = ["public_data"],
    deps = [
        "//platform/testing:public_data",
        "//tensor",
        "//tensor:npy",
        "//tools/testing:unpacked_dist",
    ],
)
