"""Targets."""

load("//tools:defs.bzl", "INTERNAL", "UNOPTIMISED", "strake_cc_library", "strake_cc_test")

def targets():
    strake_cc_library(
        name = "platform_json",
        srcs = ["platform_json.cc"],
        hdrs = ["platform_json.h"],
        copts = UNOPTIMISED,
        implementation_deps = [
            "//platform/internal/description:field_value",
            "//platform/internal/description:schema",
            "//platform/internal/description:values",
            "@abseil-cpp//absl/strings",
            "@nlohmann_json//:json",
        ],
        deps = ["//platform:platform_info"],
    )

    strake_cc_library(
        name = "platform_report",
        srcs = ["platform_report.cc"],
        hdrs = ["platform_report.h"],
        copts = UNOPTIMISED,
        implementation_deps = [
            "//platform:fingerprint",
            "//platform/internal:byte_size",
            "//platform/internal:printable",
            "//platform/internal/description:field_value",
            "//platform/internal/description:schema",
            "//platform/internal/description:values",
            "@abseil-cpp//absl/strings",
        ],
        deps = ["//platform:platform_info"],
    )

    strake_cc_library(
        name = "platform_command",
        srcs = ["platform_command.cc"],
        hdrs = ["platform_command.h"],
        copts = UNOPTIMISED,
        implementation_deps = [
            ":platform_json",
            ":platform_report",
            "//platform:host_info",
            "//platform:platform_catalog",
            "//platform:platform_info",
            "//platform/internal:status_macros",
            "//platform/internal/description:folder",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
        ],
        visibility = INTERNAL,
        deps = [":command"],
    )

    strake_cc_test(
        name = "platform_command_test",
        srcs = ["platform_command_test.cc"],
        data = ["//examples/platform:Kestrel2.ini"],
        deps = [
            ":platform_command",
            "//platform/testing:temp_dir",
            "//tools/cli/testing:run_command",
            "@abseil-cpp//absl/strings",
        ],
    )
