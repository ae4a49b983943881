"""Targets."""

load("//tools:defs.bzl", "PUBLIC", "strake_cc_library", "strake_cc_test")

def targets():
    strake_cc_library(
        name = "copy_plan",
        srcs = ["copy_plan.cc"],
        hdrs = ["copy_plan.h"],
        implementation_deps = [
            "//platform:dtype",
            "//platform/internal:number",
            "//platform/internal:status_macros",
            "//tensor/internal/copy:kernel_interface",
            "//tensor/internal/copy:nest",
            "//tensor/internal/copy:program",
            "@abseil-cpp//absl/strings",
        ],
        visibility = PUBLIC,
        deps = [
            ":layout",
            "//platform:parallel_for",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ],
    )

    strake_cc_test(
        name = "copy_plan_property_test",
        size = "medium",
        srcs = ["copy_plan_property_test.cc"],
        tags = ["threads"],
        deps = [
            ":copy_plan",
            ":layout",
            "//platform:dtype",
            "//platform:thread_pool",
            "//platform/internal:number",
            "//tensor/internal/copy:copy_checker",
        ],
    )

    strake_cc_test(
        name = "copy_plan_test",
        srcs = ["copy_plan_test.cc"],
        tags = ["threads"],
        deps = [
            ":copy_plan",
            ":layout",
            "//platform:dtype",
            "//platform:parallel_for",
            "//platform:thread_pool",
            "//platform/testing:heap_counter",
            "//tensor/internal/copy:copy_checker",
            "@abseil-cpp//absl/functional:function_ref",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ],
    )

    strake_cc_test(
        name = "copy_plan_large_test",
        size = "medium",
        srcs = ["copy_plan_large_test.cc"],
        deps = [
            ":copy_plan",
            ":layout",
            "//platform:dtype",
            "//platform:thread_pool",
            "//tensor/internal/copy:copy_checker",
        ],
    )

    strake_cc_test(
        name = "copy_plan_onednn_test",
        srcs = ["copy_plan_onednn_test.cc"],
        deps = [
            ":copy_plan",
            ":layout",
            "//platform:dtype",
            "@strake_sdks//:onednn",
        ],
    )
