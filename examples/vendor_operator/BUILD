load("//tools:defs.bzl", "strake_cc_binary", "strake_cc_test")

strake_cc_binary(
    name = "sin_cos",
    srcs = ["sin_cos.cc"],
    deps = [
        "//backends:op",
        "//backends/ops",
        "//platform:dtype",
        "//platform:status_macros",
        "//runtime:executor",
        "//runtime:graph",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_test(
    name = "sin_cos_test",
    srcs = ["sin_cos_test.cc"],
    data = [":sin_cos"],
    deps = ["//platform/testing:subprocess"],
)
