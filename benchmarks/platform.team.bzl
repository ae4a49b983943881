"""Targets."""

load("//tools:defs.bzl", "strake_cc_binary")

def targets():
    strake_cc_binary(
        name = "platform",
        srcs = ["platform.cc"],
        deps = [
            ":comparison",
            "//platform:platform_info",
            "@abseil-cpp//absl/container:flat_hash_map",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
            "@google_benchmark//:benchmark",
        ],
    )
