"""Targets."""

load("//tools:defs.bzl", "strake_cc_binary", "strake_cc_library")

def targets():
    strake_cc_library(
        name = "resnet50",
        srcs = ["resnet50.cc"],
        hdrs = ["resnet50.h"],
        implementation_deps = [
            "//backends:op",
            "//platform:dtype",
            "//tensor:layout",
            "//tensor:memory",
            "@abseil-cpp//absl/strings",
        ],
        deps = [
            "//runtime:graph",
            "//tensor",
            "@abseil-cpp//absl/types:span",
        ],
    )

    strake_cc_binary(
        name = "executor",
        srcs = ["executor.cc"],
        data = ["//:plugins"],
        deps = [
            ":comparison",
            ":resnet50",
            "//backends:backend",
            "//backends:loader",
            "//backends:op",
            "//backends/onednn:call_times",
            "//platform:host_info",
            "//platform:platform_info",
            "//platform:thread_pool",
            "//platform/internal:status_macros",
            "//runtime:executor",
            "//runtime:graph",
            "//runtime:kernel_provider",
            "//tensor",
            "//tools/cli:plugin_path",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
            "@google_benchmark//:benchmark",
            "@strake_sdks//:runtime_path",
        ],
    )
