load("//tools:defs.bzl", "PUBLIC", "strake_cc_test")
load("//tools:plugin.bzl", "strake_plugin")

strake_plugin(
    name = "cpu",
    srcs = ["cpu.cc"],
    hdrs = ["cpu.h"],
    visibility = PUBLIC,
    deps = [
        "//backends:plugin_abi",
        "//backends/host",
        "//backends/host:simd",
        "//backends/sdk",
        "//platform:dtype",
        "//platform:status_macros",
        "//tensor:layout",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_test(
    name = "cpu_test",
    srcs = ["cpu_test.cc"],
    data = [":cpu"],
    deps = [
        "//backends:backend",
        "//backends:loader",
        "//backends:op",
        "//backends/sdk:check_conformance",
        "//platform:platform_info",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)
