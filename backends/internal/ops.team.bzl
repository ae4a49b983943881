"""Targets."""

load("//tools:defs.bzl", "strake_cc_library")

def targets():
    native.exports_files(
        ["op_signature.h"],
        visibility = ["//backends:__pkg__"],
    )

    strake_cc_library(
        name = "reference_arithmetic",
        srcs = ["reference_arithmetic.cc"],
        hdrs = ["reference_arithmetic.h"],
        implementation_deps = ["//platform:dtype"],
        visibility = ["//backends:__pkg__"],
        deps = [
            "//backends:op",
            "@abseil-cpp//absl/functional:function_ref",
            "@abseil-cpp//absl/types:span",
        ],
    )
