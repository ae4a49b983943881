"""Targets."""

load("//tools:defs.bzl", "strake_cc_binary")

def targets():
    strake_cc_binary(
        name = "memory",
        srcs = ["memory.cc"],
        deps = [
            ":comparison",
            "//tensor:memory",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
            "@google_benchmark//:benchmark",
        ],
    )
