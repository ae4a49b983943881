"""Targets."""

load("//tools:defs.bzl", "INTERNAL", "strake_cc_library")

def targets():
    strake_cc_library(
        name = "quoted",
        hdrs = ["quoted.h"],
        visibility = INTERNAL,
        deps = ["@abseil-cpp//absl/strings"],
    )

    native.exports_files(
        ["graph_rules.h"],
        visibility = ["//runtime:__pkg__"],
    )
