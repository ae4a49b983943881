"""Targets."""

load("//tools:defs.bzl", "INTERNAL", "PUBLIC", "strake_cc_binary", "strake_cc_library", "strake_cc_test")

def targets():
    strake_cc_library(
        name = "layout_manager",
        srcs = ["layout_manager.cc"],
        hdrs = ["layout_manager.h"],
        implementation_deps = ["//tensor/internal:layout_digest"],
        visibility = PUBLIC,
        deps = [
            ":layout",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
        ],
    )

    strake_cc_test(
        name = "layout_manager_test",
        srcs = ["layout_manager_test.cc"],
        tags = ["threads"],
        deps = [
            ":layout",
            ":layout_manager",
            "//platform:dtype",
            "//platform/testing:heap_counter",
            "//tensor/internal:layout_digest",
            "@abseil-cpp//absl/hash",
            "@abseil-cpp//absl/status",
        ],
    )
