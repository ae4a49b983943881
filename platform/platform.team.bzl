"""Targets."""

load("//tools:defs.bzl", "PUBLIC", "strake_cc_library", "strake_cc_test")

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
        visibility = ["//platform/internal/description:__pkg__"],
    )

    strake_cc_library(
        name = "platform_text",
        srcs = ["platform_text.cc"],
        hdrs = ["platform_text.h"],
        visibility = ["//platform/internal/description:__pkg__"],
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
        implementation_deps = ["//platform/internal/description:folder", "//platform/internal/description:near_names", "//platform/internal/description:values", "//platform/internal:file", "//platform/internal:status_macros", "@abseil-cpp//absl/strings"],
        deps = [":compile_options", ":platform_info", "@abseil-cpp//absl/status", "@abseil-cpp//absl/status:statusor"],
    )

    strake_cc_library(
        name = "host_info",
        srcs = ["host_info.cc"],
        hdrs = ["host_info.h"],
        visibility = PUBLIC,
        implementation_deps = ["//platform/internal:usable_cores", "@abseil-cpp//absl/strings", "@cpuinfo"],
    )

    strake_cc_test(
        name = "platform_info_test",
        srcs = ["platform_info_syntax_test.cc", "platform_info_test.cc"],
        deps = ["//platform/testing:retype", ":compile_options", ":dtype", ":platform_info", "@abseil-cpp//absl/status", "@abseil-cpp//absl/status:statusor", "@abseil-cpp//absl/strings"],
        data = ["//examples/platform:Kestrel2.ini"],
    )

    strake_cc_test(
        name = "platform_catalog_test",
        srcs = ["platform_catalog_test.cc"],
        deps = ["//platform/testing:temp_dir", ":dtype", ":platform_catalog", ":platform_info", "@abseil-cpp//absl/status", "@abseil-cpp//absl/status:statusor", "@abseil-cpp//absl/strings"],
        data = ["//examples/platform:Kestrel2.ini"],
    )

    strake_cc_test(
        name = "host_info_test",
        srcs = ["host_info_test.cc"],
        deps = [":host_info", ":platform_info"],
    )

    strake_cc_test(
        name = "platform_files_test",
        srcs = ["platform_files_test.cc"],
        deps = ["//platform/internal:file", "//platform/testing:public_data", "//platform/testing:retype", ":dtype", ":platform_catalog", ":platform_info"],
        tags = ["public_data"],
    )
