"""Targets."""

load("//tools:defs.bzl", "INTERNAL", "UNOPTIMISED", "strake_cc_library", "strake_cc_test")

def targets():
    strake_cc_library(
        name = "plan_report",
        srcs = ["plan_report.cc"],
        hdrs = ["plan_report.h"],
        implementation_deps = [
            "//tensor:layout",
            "@abseil-cpp//absl/strings",
            "@abseil-cpp//absl/strings:str_format",
            "@nlohmann_json//:json",
        ],
        copts = UNOPTIMISED,
        deps = ["//runtime:executor"],
    )

    strake_cc_library(
        name = "run_command",
        srcs = ["run_command.cc"],
        hdrs = ["run_command.h"],
        implementation_deps = [
            ":plan_report",
            ":plugin_path",
            "//backends:backend",
            "//backends:loader",
            "//platform:dtype",
            "//platform:host_info",
            "//platform:platform_info",
            "//platform:thread_pool",
            "//platform/internal:byte_size",
            "//platform/internal:file",
            "//platform/internal:status_macros",
            "//runtime:executor",
            "//runtime:graph",
            "//runtime:kernel_cache",
            "//runtime:kernel_provider",
            "//runtime/internal:quoted",
            "//runtime/onnx:importer",
            "//tensor",
            "//tensor:layout",
            "//tensor:npy",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
            "@abseil-cpp//absl/strings:str_format",
        ],
        visibility = INTERNAL,
        deps = [":command"],
    )

    strake_cc_test(
        name = "run_command_test",
        srcs = ["run_command_test.cc"],
        data = ["//:plugins"],
        deps = [
            ":run_command",
            "//platform/testing:temp_dir",
            "//runtime/testing:graph_runs",
            "//runtime/testing:onnx_writer",
            "//tensor",
            "//tensor:npy",
            "//tools/cli/testing:run_command",
            "@nlohmann_json//:json",
        ],
    )
