"""Targets."""

load("//tools:defs.bzl", "strake_cc_binary", "strake_cc_library")

def targets():
    strake_cc_library(
        name = "matmul_eigen",
        srcs = ["matmul_eigen.cc"],
        hdrs = ["matmul_eigen.h"],
        copts = ["-O3"] + select({
            "@platforms//cpu:x86_64": [
                "-mavx2",
                "-mfma",
            ],
            "//conditions:default": [],
        }),
        implementation_deps = ["@eigen"],
    )

    strake_cc_binary(
        name = "matmul",
        srcs = ["matmul.cc"],
        data = ["//:plugins"],
        deps = [
            ":comparison",
            ":matmul_eigen",
            "//backends:backend",
            "//backends:loader",
            "//backends:op",
            "//platform:dtype",
            "//platform:host_info",
            "//platform:parallel_for",
            "//platform:platform_info",
            "//platform:thread_pool",
            "//platform/internal:status_macros",
            "//tensor",
            "//tensor:layout",
            "//tensor:memory",
            "//tools/cli:plugin_path",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
            "@google_benchmark//:benchmark",
        ],
    )
