"""Targets."""

load("//tools:defs.bzl", "PUBLIC", "strake_cc_library", "strake_cc_test")

def targets():
    strake_cc_library(
        name = "op",
        srcs = [
            "op.cc",
            "op_geometry.cc",
            "op_table.cc",
            "op_windows.cc",
        ],
        hdrs = [
            "op.h",
            "op_geometry.h",
            "//backends/internal:op_signature.h",
        ],
        implementation_deps = [
            "//platform:fingerprint",
            "//platform/internal:checked_math",
            "//platform/internal:status_macros",
        ],
        visibility = PUBLIC,
        deps = [
            "//platform:dtype",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
            "@abseil-cpp//absl/types:span",
        ],
    )

    strake_cc_test(
        name = "op_test",
        srcs = ["op_test.cc"],
        deps = [
            ":op",
            "//platform:dtype",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ],
    )

    strake_cc_library(
        name = "reference",
        srcs = ["reference.cc"],
        hdrs = ["reference.h"],
        implementation_deps = [
            "//backends/internal:reference_arithmetic",
            "//platform:dtype",
            "//platform/internal:number",
            "//platform/internal:status_macros",
            "@abseil-cpp//absl/strings",
        ],
        visibility = PUBLIC,
        deps = [
            ":op",
            "//tensor:layout",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/types:span",
        ],
    )

    strake_cc_test(
        name = "reference_test",
        srcs = ["reference_test.cc"],
        deps = [
            ":op",
            ":reference",
            "//platform:dtype",
            "//platform/internal:number",
            "//tensor:layout",
            "@abseil-cpp//absl/status",
        ],
    )

    strake_cc_test(
        name = "unmapping_test",
        srcs = ["unmapping_test.cc"],
        data = [
            "//backends/cpu",
            "//backends/sim",
        ],
        tags = ["threads"],
        deps = [
            ":backend",
            ":loader",
            ":op",
            "//platform:thread_pool",
            "//tensor",
            "//tensor:layout",
            "//tensor:memory",
            "@abseil-cpp//absl/strings",
        ],
    )
