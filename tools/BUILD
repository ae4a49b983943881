load("//tools:defs.bzl", "PUBLIC", "strake_cc_binary", "strake_cc_library")

exports_files(["plugin.lds"])

config_setting(
    name = "gcc",
    flag_values = {"@bazel_tools//tools/cpp:compiler": "gcc"},
    visibility = ["//:__subpackages__"],
)

strake_cc_library(
    name = "strake_main",
    srcs = ["strake.cc"],
    deps = [
        "//tools/cli:backends_command",
        "//tools/cli:command",
        "//tools/cli:conformance_command",
        "//tools/cli:convert_command",
        "//tools/cli:layout_command",
        "//tools/cli:platform_command",
        "//tools/cli:run_command",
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
