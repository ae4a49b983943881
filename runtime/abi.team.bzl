"""Targets."""

load("//tools:defs.bzl", "PUBLIC", "strake_cc_library")

def targets():
    strake_cc_library(
        name = "kernel_provider",
        srcs = ["kernel_provider.cc"],
        hdrs = ["kernel_provider.h"],
        implementation_deps = [
            "//platform:fingerprint",
            "//platform/internal:status_macros",
            "//tensor:layout",
            "@abseil-cpp//absl/strings",
        ],
        visibility = PUBLIC,
        deps = [
            ":kernel_cache",
            ":kernel_registry",
            "//backends:backend",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ],
    )
