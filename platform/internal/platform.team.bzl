"""Targets."""

load("//tools:defs.bzl", "INTERNAL", "strake_cc_library", "strake_cc_test")

def targets():
    strake_cc_library(
        name = "usable_cores",
        srcs = ["usable_cores.cc"],
        hdrs = ["usable_cores.h"],
        visibility = INTERNAL,
        implementation_deps = [":checked_math", "@abseil-cpp//absl/strings"],
    )

    strake_cc_test(
        name = "usable_cores_test",
        srcs = ["usable_cores_test.cc"],
        deps = ["//platform/testing:temp_dir", ":usable_cores"],
    )
