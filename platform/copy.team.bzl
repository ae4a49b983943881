"""Targets."""

load("//tools:defs.bzl", "PUBLIC", "strake_cc_library", "strake_cc_test")

def targets():
    strake_cc_library(
        name = "thread_pool",
        srcs = ["thread_pool.cc"],
        hdrs = ["thread_pool.h"],
        implementation_deps = ["//platform/internal:usable_cores"],
        linkopts = ["-pthread"],
        visibility = PUBLIC,
        deps = [
            ":parallel_for",
            "@abseil-cpp//absl/functional:function_ref",
        ],
    )

    strake_cc_test(
        name = "thread_pool_test",
        srcs = ["thread_pool_test.cc"],
        tags = ["threads"],
        deps = [
            ":thread_pool",
            "//platform/testing:heap_counter",
        ],
    )
