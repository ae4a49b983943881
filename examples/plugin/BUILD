load("//tools:defs.bzl", "INTERNAL", "strake_cc_test")
load("//tools:plugin.bzl", "strake_plugin")

exports_files(
    ["starter.c"],
    visibility = INTERNAL,
)

strake_plugin(
    name = "starter",
    srcs = ["starter.c"],
    copts = [
        "-std=c99",
        "-pedantic",
        "-Wno-unused-parameter",
    ],
    visibility = INTERNAL,
    deps = ["//backends:plugin_abi"],
)

strake_cc_test(
    name = "starter_test",
    srcs = ["starter_test.cc"],
    data = [":starter"],
    deps = [
        ":starter_static",
        "//backends:backend",
        "//backends:conformance",
        "//backends:loader",
        "//backends:op",
        "//backends:plugin_abi",
        "//backends/sdk:check_conformance",
        "//platform:dtype",
        "//runtime:kernel_provider",
        "//tensor",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)
