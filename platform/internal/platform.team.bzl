"""Targets."""

load("//tools:defs.bzl", "INTERNAL", "strake_cc_library")

def targets():
    strake_cc_library(
        name = "usable_cores",
        srcs = ["usable_cores.cc"],
        hdrs = ["usable_cores.h"],
        visibility = INTERNAL,
        implementation_deps = [":checked_math", "@abseil-cpp//absl/strings"],
    )
