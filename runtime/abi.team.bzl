"""Targets."""

load("//tools:defs.bzl", "PUBLIC", "strake_cc_library", "strake_cc_test")

def targets():
    strake_cc_library(
        name = "kernel_provider",
        srcs = ["kernel_provider.cc"],
        hdrs = ["kernel_provider.h"],
        implementation_deps = [
            "//platform:fingerprint",
            "//platform/internal:status_macros",
            "//tensor:layout",
            "@abseil-cpp//absl/strings",
        ],
        visibility = PUBLIC,
        deps = [
            ":kernel_cache",
            ":kernel_registry",
            "//backends:backend",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ],
    )

    strake_cc_test(
        name = "kernel_provider_test",
        srcs = ["kernel_provider_test.cc"],
        tags = ["threads"],
        deps = [
            ":kernel_cache",
            ":kernel_provider",
            "//backends:backend",
            "//backends:op",
            "//backends:plugin_abi",
            "//backends/testing:fake_driver",
            "//platform:platform_info",
            "//platform/testing:temp_dir",
            "//tensor",
            "//tensor:layout",
            "@abseil-cpp//absl/strings",
        ],
    )
