"""Targets."""

load("//tools:defs.bzl", "INTERNAL", "UNOPTIMISED", "strake_cc_library", "strake_cc_test")

def targets():
    strake_cc_library(
        name = "backends_command",
        srcs = ["backends_command.cc"],
        hdrs = ["backends_command.h"],
        implementation_deps = [
            ":child_process",
            ":plugin_path",
            "//backends:backend",
            "//backends:default_loader",
            "//platform:platform_info",
            "//platform/internal:byte_size",
            "//platform/internal:printable",
            "//platform/internal:status_macros",
            "//tensor:memory",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
            "@abseil-cpp//absl/time",
            "@nlohmann_json//:json",
        ],
        copts = UNOPTIMISED,
        visibility = INTERNAL,
        deps = [":command"],
    )

    strake_cc_test(
        name = "backends_command_test",
        srcs = ["backends_command_test.cc"],
        data = [
            "//backends/testing:journal_plugins",
            "//examples/plugin:starter",
        ],
        deps = [
            ":backends_command",
            "//platform/testing:temp_dir",
            "//tools/cli/testing:run_command",
            "@nlohmann_json//:json",
        ],
    )
