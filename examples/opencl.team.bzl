"""Targets."""

load("//tools:defs.bzl", "strake_cc_binary", "strake_cc_test")

def targets():
    strake_cc_binary(
        name = "custom_kernel",
        srcs = ["custom_kernel.cc"],
        data = ["//:plugins"],
        target_compatible_with = ["@strake_sdks//:opencl_installed"],
        deps = [
            "//backends:backend",
            "//backends:loader",
            "//platform/internal:status_macros",
            "//runtime:kernel_cache",
            "//runtime:kernel_provider",
            "//tensor:memory",
            "//tools/cli:command",
            "//tools/cli:plugin_path",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/strings",
            "@strake_sdks//:runtime_path",
        ],
    )

    strake_cc_test(
        name = "opencl_test",
        size = "medium",
        srcs = ["opencl_test.cc"],
        data = [":custom_kernel", ":pipeline", "//tools:strake"],
        deps = [
            "//platform/testing:subprocess",
            "//platform/testing:temp_dir",
        ],
    )
