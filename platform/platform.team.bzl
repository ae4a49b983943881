"""Targets."""

load("//tools:defs.bzl", "PUBLIC", "strake_cc_library")

def targets():
    strake_cc_library(
        name = "compile_options",
        srcs = ["compile_options.cc"],
        hdrs = ["compile_options.h"],
        visibility = PUBLIC,
        implementation_deps = [":fingerprint", "@abseil-cpp//absl/strings"],
    )

    strake_cc_library(
        name = "platform_spec",
        hdrs = ["platform_spec.h"],
        visibility = PUBLIC,
    )

    strake_cc_library(
        name = "platform_text",
        srcs = ["platform_text.cc"],
        hdrs = ["platform_text.h"],
        visibility = PUBLIC,
        implementation_deps = ["@abseil-cpp//absl/strings"],
    )

    strake_cc_library(
        name = "platform_info",
        srcs = ["platform_info.cc", "platform_info_queries.cc"],
        hdrs = ["platform_info.h"],
        visibility = PUBLIC,
        implementation_deps = ["//platform/internal/description:entry_table", "//platform/internal/description:parser", "//platform/internal/description:problem_log", "//platform/internal/description:schema", "//platform/internal/description:slips", "//platform/internal/description:type_names", "//platform/internal/description:values", "//platform/internal:byte_size", "//platform/internal:file", "//platform/internal:status_macros", "@abseil-cpp//absl/status", "@abseil-cpp//absl/strings"],
        deps = [":compile_options", ":dtype", ":platform_spec", ":platform_text", "@abseil-cpp//absl/status:statusor"],
    )

    strake_cc_library(
        name = "platform_catalog",
        srcs = ["platform_catalog.cc"],
        hdrs = ["platform_catalog.h"],
        visibility = PUBLIC,
        implementation_deps = ["//platform/internal/description:folder", "//platform/internal/description:near_names", "//platform/internal/description:values", "//platform/internal:status_macros", "@abseil-cpp//absl/strings"],
        deps = [":compile_options", ":platform_info", "@abseil-cpp//absl/status", "@abseil-cpp//absl/status:statusor"],
    )

    strake_cc_library(
        name = "host_info",
        srcs = ["host_info.cc"],
        hdrs = ["host_info.h"],
        visibility = PUBLIC,
        implementation_deps = ["//platform/internal:usable_cores", "@abseil-cpp//absl/strings", "@cpuinfo"],
    )
