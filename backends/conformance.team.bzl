"""Targets."""

load("//tools:defs.bzl", "PUBLIC", "UNOPTIMISED", "strake_cc_library", "strake_cc_test")

def targets():
    strake_cc_library(
        name = "conformance",
        srcs = ["conformance.cc"],
        hdrs = ["conformance.h"],
        copts = UNOPTIMISED,
        visibility = PUBLIC,
        implementation_deps = [
            "//backends/internal/conformance:check",
            "//backends/internal/conformance:checks",
            "//platform/internal:status_macros",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/strings",
        ],
        deps = [
            ":backend",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/time",
        ],
    )

    strake_cc_test(
        name = "conformance_test",
        srcs = ["conformance_test.cc"],
        data = ["//backends/testing/faulty"],
        tags = ["threads"],
        deps = [
            ":backend",
            ":conformance",
            ":loader",
            ":op",
            ":plugin_abi",
            "//backends/internal/conformance:op_cases",
            "//tensor:memory",
            "@abseil-cpp//absl/base:config",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/time",
            "@abseil-cpp//absl/types:span",
        ],
    )
