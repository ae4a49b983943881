"""Targets."""

load("//tools:defs.bzl", "strake_cc_library")

def targets():
    strake_cc_library(
        name = "layout_digest",
        hdrs = ["layout_digest.h"],
        visibility = ["//tensor:__pkg__"],
        deps = [
            "//platform:dtype",
            "//tensor:layout",
        ],
    )
