"""Targets."""

load("//tools:defs.bzl", "strake_cc_library")

def targets():
    strake_cc_library(
        name = "shared_library",
        srcs = ["shared_library.cc"],
        hdrs = ["shared_library.h"],
        implementation_deps = [
            "//platform/internal:checked_math",
            "//platform/internal:file",
            "//platform/internal:status_macros",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/strings",
        ],
        linkopts = ["-ldl"],
        visibility = ["//backends:__pkg__"],
        deps = ["@abseil-cpp//absl/status:statusor"],
    )
