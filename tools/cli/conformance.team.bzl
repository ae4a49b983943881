"""Targets."""

load("//tools:defs.bzl", "INTERNAL", "UNOPTIMISED", "strake_cc_library", "strake_cc_test")

def targets():
    strake_cc_library(
        name = "child_process",
        srcs = ["child_process.cc"],
        hdrs = ["child_process.h"],
        copts = UNOPTIMISED,
        implementation_deps = [
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/strings",
        ],
        deps = [
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/time",
        ],
    )

    strake_cc_library(
        name = "conformance_command",
        srcs = ["conformance_command.cc"],
        hdrs = ["conformance_command.h"],
        copts = UNOPTIMISED,
        visibility = INTERNAL,
        implementation_deps = [
            ":child_process",
            ":plugin_path",
            "//backends:backend",
            "//backends:conformance",
            "//backends:default_loader",
            "//platform:platform_info",
            "//platform:thread_pool",
            "//platform/internal:status_macros",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
            "@abseil-cpp//absl/time",
        ],
        deps = [":command"],
    )

    strake_cc_test(
        name = "conformance_command_test",
        srcs = ["conformance_command_test.cc"],
        data = [
            "//backends/testing/faulty",
            "//examples/platform:Kestrel2.ini",
        ],
        deps = [
            ":conformance_command",
            "//tools/cli/testing:run_command",
        ],
    )
