"""Targets."""

load("//tools:defs.bzl", "INTERNAL", "PUBLIC", "strake_cc_binary", "strake_cc_library", "strake_cc_test")

def targets():
    strake_cc_library(
        name = "comparison",
        srcs = ["comparison.cc"],
        hdrs = ["comparison.h"],
        deps = [
            ":ratio_table",
            "@abseil-cpp//absl/strings",
            "@google_benchmark//:benchmark",
        ],
    )

    strake_cc_library(
        name = "ratio_table",
        srcs = ["ratio_table.cc"],
        hdrs = ["ratio_table.h"],
        deps = [
            "@abseil-cpp//absl/strings",
            "@abseil-cpp//absl/strings:str_format",
        ],
    )

    strake_cc_test(
        name = "ratio_table_test",
        srcs = ["ratio_table_test.cc"],
        deps = [":ratio_table"],
    )

    strake_cc_library(
        name = "lookup_cases",
        srcs = [
            "lookup_cases.cc",
            "lookup_kernels.cc",
            "lookup_layouts.cc",
        ],
        hdrs = ["lookup_cases.h"],
        deps = [
            ":comparison",
            "//platform:dtype",
            "//runtime:kernel_registry",
            "//tensor:layout",
            "//tensor:layout_manager",
            "@abseil-cpp//absl/container:flat_hash_map",
            "@abseil-cpp//absl/log:absl_check",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
            "@google_benchmark//:benchmark",
        ],
    )

    strake_cc_binary(
        name = "lookup",
        srcs = ["lookup.cc"],
        deps = [
            ":comparison",
            ":lookup_cases",
        ],
    )
