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
    name = "conformance",
    size = "small",
    srcs = ["conformance.cc"],
    args = ["$(rootpath :npu)"],
    data = [":npu"],
    deps = [
        "@abseil-cpp//absl/status",
        "@strake//backends/sdk:check_conformance",
    ],
)

cc_test(
    name = "frames",
    size = "small",
    srcs = ["frames.cc"],
    args = ["$(rootpath :npu)"],
    data = [":npu"],
    deps = [
        "@abseil-cpp//absl/status",
        "@strake//backends:loader",
        "@strake//backends:op",
        "@strake//platform:status_macros",
        "@strake//tensor",
        "@strake//tensor:layout",
        "@strake//tensor:memory",
    ],
)
