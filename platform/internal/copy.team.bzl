"""Targets."""

load("//tools:defs.bzl", "INTERNAL", "strake_cc_library", "strake_cc_test")

def targets():
    strake_cc_library(
        name = "number",
        srcs = ["number.cc"],
        hdrs = ["number.h"],
        visibility = INTERNAL,
        deps = ["//platform:dtype"],
    )

    strake_cc_test(
        name = "number_test",
        srcs = ["number_test.cc"],
        deps = [
            ":number",
            "//platform:dtype",
        ],
    )
