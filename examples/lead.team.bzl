"""Targets."""

load("//tools:defs.bzl", "PUBLIC", "strake_cc_binary", "strake_cc_test")

def targets():
    strake_cc_binary(
        name = "pipeline",
        srcs = ["pipeline.cc"],
        data = ["//:plugins"],
        visibility = PUBLIC,
        deps = [
            "//backends:backend",
            "//backends:loader",
            "//backends:op",
            "//platform:host_info",
            "//platform:platform_info",
            "//platform:thread_pool",
            "//platform/internal:number",
            "//platform/internal:status_macros",
            "//runtime:kernel_provider",
            "//tensor",
            "//tensor:copy",
            "//tensor:copy_plan",
            "//tensor:layout",
            "//tensor:layout_manager",
            "//tensor:memory",
            "//tensor:npy",
            "//tools/cli:command",
            "//tools/cli:plugin_path",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
            "@abseil-cpp//absl/strings:str_format",
            "@strake_sdks//:runtime_path",
        ],
    )

    strake_cc_test(
        name = "pipeline_test",
        srcs = ["pipeline_test.cc"],
        data = [":pipeline"],
        deps = [
            "//platform/testing:subprocess",
            "//platform/testing:temp_dir",
            "//tensor",
            "//tensor:layout",
            "//tensor:memory",
            "//tensor:npy",
        ],
    )

    strake_cc_test(
        name = "pipeline_public_data_test",
        size = "medium",
        srcs = ["pipeline_public_data_test.cc"],
        data = [":pipeline"],
        tags = ["public_data"],
        deps = [
            "//platform/testing:public_data",
            "//platform/testing:subprocess",
        ],
    )

    strake_cc_test(
        name = "migrating_test",
        srcs = ["migrating_test.cc"],
        data = [
            "//backends/cpu",
            "//examples/platform:Kestrel2.ini",
        ],
        deps = [
            "//backends:default_loader",
            "//backends/builtin",
            "//platform:platform_catalog",
            "//runtime:kernel_registry",
            "//tensor",
            "//tensor:copy",
            "//tensor:layout_manager",
            "//tensor:sim_memory",
        ],
    )
