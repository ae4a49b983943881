"""Targets."""

load("//tools:defs.bzl", "strake_cc_library")

def targets():
    strake_cc_library(
        name = "launch_opencl",
        srcs = ["launch_opencl.cc"],
        data = ["//:plugins"],
        defines = ["STRAKE_HAS_OPENCL"],
        deps = [
            "//backends/opencl:driver",
            "//backends:backend",
            "//backends:loader",
            "//platform/internal:status_macros",
            "//tensor:memory",
            "//tools/cli:plugin_path",
            ":comparison",
            ":launch_cases",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@google_benchmark//:benchmark",
            "@strake_sdks//:runtime_path",
        ],
    )
