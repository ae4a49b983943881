"""Targets."""

load("//tools:defs.bzl", "PUBLIC", "strake_cc_library", "strake_cc_test")

def targets():
    strake_cc_library(
        name = "layout",
        srcs = [
            "layout.cc",
            "layout_overlap.cc",
            "layout_serialize.cc",
            "layout_text.cc",
        ],
        hdrs = ["layout.h"],
        implementation_deps = [
            "//platform:fingerprint",
            "//platform/internal:checked_math",
            "//platform/internal:status_macros",
            "//tensor/internal:layout_digits",
            "//tensor/internal:layout_tag",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/strings",
        ],
        visibility = PUBLIC,
        deps = [
            "//platform:dtype",
            "@abseil-cpp//absl/container:inlined_vector",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/types:span",
        ],
    )

    strake_cc_test(
        name = "layout_test",
        srcs = [
            "layout_property_test.cc",
            "layout_test.cc",
            "layout_text_test.cc",
        ],
        deps = [
            ":layout",
            "//platform:dtype",
            "//platform:fingerprint",
            "//platform/testing:heap_counter",
            "@abseil-cpp//absl/hash",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
        ],
    )

    strake_cc_test(
        name = "layout_onednn_test",
        srcs = ["layout_onednn_test.cc"],
        deps = [
            ":layout",
            "//platform:dtype",
            "@abseil-cpp//absl/strings",
            "@strake_sdks//:onednn",
        ],
    )
