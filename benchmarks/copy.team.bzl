"""Targets."""

load("//tools:defs.bzl", "strake_cc_binary", "strake_cc_library", "strake_cc_test")

def targets():
    native.genrule(
        name = "quote_copy_cases",
        srcs = ["copy_cases.tsv"],
        outs = ["copy_cases_text.h"],
        cmd = """(echo 'R"('; cat $<; echo ')"') > $@""",
    )

    strake_cc_library(
        name = "copy_cases_text",
        hdrs = ["copy_cases_text.h"],
    )

    strake_cc_library(
        name = "copy_cases",
        srcs = ["copy_cases.cc"],
        hdrs = ["copy_cases.h"],
        deps = [
            ":copy_cases_text",
            "//platform:dtype",
            "//platform/internal:status_macros",
            "//tensor:copy_plan",
            "//tensor:layout",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
        ],
    )

    strake_cc_library(
        name = "copy_summary",
        srcs = ["copy_summary.cc"],
        hdrs = ["copy_summary.h"],
        deps = [
            ":copy_cases",
            ":ratio_table",
            "@abseil-cpp//absl/strings",
            "@abseil-cpp//absl/strings:str_format",
        ],
    )

    strake_cc_library(
        name = "copy_contenders",
        srcs = ["copy_contenders.cc"] + select({
            "@strake_sdks//:has_onednn": ["copy_onednn.cc"],
            "//conditions:default": ["copy_without_onednn.cc"],
        }),
        hdrs = ["copy_contenders.h"],
        linkopts = ["-ldl"],
        deps = [
            ":copy_cases",
            "//platform:dtype",
            "//platform:parallel_for",
            "//platform:thread_pool",
            "//platform/internal:status_macros",
            "//tensor",
            "//tensor:copy",
            "//tensor:copy_plan",
            "//tensor:layout",
            "//tensor:memory",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ] + select({
            "@strake_sdks//:has_onednn": ["@strake_sdks//:onednn"],
            "//conditions:default": [],
        }),
    )

    strake_cc_library(
        name = "copy_eigen",
        srcs = ["copy_eigen.cc"],
        # Eigen has no run-time dispatch.
        copts = ["-O3"] + select({
            "@platforms//cpu:x86_64": ["-march=native"],
            "//conditions:default": [],
        }),
        deps = [
            ":copy_contenders",
            "//platform:dtype",
            "//tensor:layout",
            "//tensor/internal/copy:nest",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@eigen",
        ],
    )

    strake_cc_binary(
        name = "copy",
        testonly = True,
        srcs = ["copy.cc"],
        deps = [
            ":comparison",
            ":copy_cases",
            ":copy_contenders",
            ":copy_eigen",
            ":copy_summary",
            ":ratio_table",
            "//platform:dtype",
            "//platform/internal:file",
            "//platform/internal:number",
            "//platform/internal:status_macros",
            "//tensor:layout",
            "//tensor/internal/copy:copy_checker",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
            "@google_benchmark//:benchmark",
        ],
    )

    strake_cc_test(
        name = "copy_test",
        srcs = ["copy_test.cc"],
        deps = [
            ":copy_cases",
            ":copy_summary",
            ":ratio_table",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/strings",
        ],
    )
