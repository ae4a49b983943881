"""Targets."""

load("//tools:defs.bzl", "strake_cc_binary", "strake_cc_library")

def targets():
    strake_cc_library(
        name = "launch_cases",
        srcs = ["launch_empty.cc"],
        hdrs = ["launch_cases.h"],
        implementation_deps = [
            ":comparison",
            "//backends:backend",
            "//backends:op",
            "//backends:plugin_abi",
            "//platform:dtype",
            "//tensor",
            "//tensor:layout",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/strings",
            "@google_benchmark//:benchmark",
        ],
    )

    strake_cc_binary(
        name = "launch",
        srcs = ["launch.cc"],
        deps = [
            ":comparison",
            ":launch_cases",
        ] + select({
            "@strake_sdks//:has_opencl": [":launch_opencl"],
            "//conditions:default": [],
        }),
    )
