"""Targets."""

load("//tools:defs.bzl", "INTERNAL", "strake_cc_library")

def targets():
    strake_cc_library(
        name = "layout_digits",
        hdrs = ["layout_digits.h"],
        visibility = ["//tensor:__pkg__"],
        deps = ["@abseil-cpp//absl/container:inlined_vector"],
    )

    strake_cc_library(
        name = "layout_tag",
        srcs = ["layout_tag.cc"],
        hdrs = ["layout_tag.h"],
        visibility = INTERNAL,
        deps = [
            "//platform:dtype",
            "//platform/internal:checked_math",
            "//platform/internal:status_macros",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
            "@abseil-cpp//absl/types:span",
        ],
    )
