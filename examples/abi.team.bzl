"""Targets."""

load("//tools:defs.bzl", "strake_cc_test")

def targets():
    strake_cc_test(
        name = "pipeline_faults_test",
        srcs = ["pipeline_faults_test.cc"],
        data = [
            "//backends/sim",
            "//examples/plugin:starter",
        ],
        deps = [
            "//backends:backend",
            "//backends:loader",
            "//backends:op",
            "//backends:plugin_abi",
            "//backends/testing:intercepted_plugin",
            "//platform/internal:status_macros",
            "//platform/testing:file_size_limit",
            "//platform/testing:heap_counter",
            "//platform/testing:temp_dir",
            "//runtime:kernel_cache",
            "//runtime:kernel_provider",
            "//tensor",
            "//tensor:copy",
            "//tensor:layout",
            "//tensor:memory",
            "//tensor:npy",
            "//tensor/testing:intercepted_space",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
        ],
    )
