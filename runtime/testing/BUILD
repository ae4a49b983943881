load("//tools:defs.bzl", "INTERNAL", "strake_cc_library")

strake_cc_library(
    name = "checking_driver",
    testonly = True,
    hdrs = ["checking_driver.h"],
    visibility = ["//runtime:__pkg__"],
    deps = [
        "//runtime:kernel_registry",
        "@googletest//:gtest",
    ],
)

strake_cc_library(
    name = "graph_runs",
    testonly = True,
    hdrs = ["graph_runs.h"],
    visibility = INTERNAL,
    deps = [
        "//backends:backend",
        "//backends:loader",
        "//platform:number",
        "//platform:status_macros",
        "//runtime:executor",
        "//runtime:graph",
        "//runtime:kernel_provider",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "onnx_writer",
    testonly = True,
    hdrs = ["onnx_writer.h"],
    visibility = INTERNAL,
    deps = ["@protozero"],
)
