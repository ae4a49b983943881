load("@rules_cc//cc:defs.bzl", "cc_test")
load("@strake//tools:plugin.bzl", "strake_plugin")

strake_plugin(
    name = "npu",
    srcs = ["npu.cc"],
    visibility = ["//visibility:public"],
    deps = [
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@strake//backends:reference",
        "@strake//backends/sdk",
        "@strake//platform:dtype",
        "@strake//platform:status_macros",
        "@strake//tensor:layout",
    ],
)

cc_test(
    name = "conformance_test",
    size = "small",
    srcs = ["conformance_test.cc"],
    args = ["$(rootpath :npu)"],
    data = [":npu"],
    deps = [
        "@abseil-cpp//absl/status",
        "@strake//backends/sdk:check_conformance",
    ],
)
