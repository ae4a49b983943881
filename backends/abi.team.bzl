"""Targets."""

load("//tools:defs.bzl", "PUBLIC", "strake_cc_library")

def targets():
    strake_cc_library(
        name = "plugin_abi",
        hdrs = ["plugin_abi.h"],
        visibility = PUBLIC,
    )

    strake_cc_library(
        name = "device",
        srcs = [
            "device.cc",
            "kernel.cc",
            "queue.cc",
        ],
        hdrs = [
            "argument.h",
            "device.h",
            "kernel.h",
            "queue.h",
        ],
        implementation_deps = [
            "//platform/internal:status_macros",
            "@abseil-cpp//absl/algorithm:container",
            "@abseil-cpp//absl/strings",
        ],
        visibility = PUBLIC,
        deps = [
            ":op",
            "//platform:dtype",
            "//tensor",
            "//tensor:layout",
            "//tensor:memory",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/time",
            "@abseil-cpp//absl/types:span",
        ],
    )

    strake_cc_library(
        name = "backend_options",
        srcs = ["backend_options.cc"],
        hdrs = ["backend_options.h"],
        implementation_deps = [
            "//platform:fingerprint",
            "//platform/internal:status_macros",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/strings",
        ],
        visibility = PUBLIC,
        deps = [
            "//platform:platform_info",
            "@abseil-cpp//absl/status:statusor",
        ],
    )

    strake_cc_library(
        name = "backend",
        srcs = ["backend.cc"],
        hdrs = ["backend.h"],
        implementation_deps = [
            ":plugin_abi",
            "//backends/internal/adapter:plugin_device",
            "//backends/internal/adapter:plugin_instance",
            "//platform/internal:status_macros",
        ],
        visibility = PUBLIC,
        deps = [
            ":backend_options",
            ":device",
            "//platform:parallel_for",
            "@abseil-cpp//absl/status:statusor",
        ],
    )

    strake_cc_library(
        name = "loader",
        srcs = ["loader.cc"],
        hdrs = ["loader.h"],
        implementation_deps = [
            "//backends/internal:shared_library",
            "//backends/internal/adapter:plugin_table",
            "//platform/internal:status_macros",
            "@abseil-cpp//absl/strings",
        ],
        visibility = PUBLIC,
        deps = [
            ":backend",
            ":plugin_abi",
            "//platform:parallel_for",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ],
    )
