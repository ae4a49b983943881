"""Targets."""

load("//tools:defs.bzl", "PUBLIC", "strake_cc_library", "strake_cc_test")

def targets():
    strake_cc_library(
        name = "plugin_abi",
        hdrs = ["plugin_abi.h"],
        visibility = PUBLIC,
    )

    strake_cc_test(
        name = "plugin_abi_test",
        srcs = ["plugin_abi_test.cc"],
        data = [
            "plugin_abi.h",
            "//backends/testing:abi_1_0/plugin_abi.h",
            "//backends/testing:journal_plugins",
        ],
        deps = [
            ":backend",
            ":loader",
            ":plugin_abi",
            "//platform/internal:file",
            "//platform/testing:temp_dir",
            "//tensor",
            "//tensor:layout",
            "@abseil-cpp//absl/strings",
        ],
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

    strake_cc_test(
        name = "backend_test",
        srcs = [
            "backend_test.cc",
            "queue_test.cc",
        ],
        tags = ["threads"],
        deps = [
            ":backend",
            ":op",
            ":plugin_abi",
            "//backends/testing:fake_driver",
            "//platform:dtype",
            "//platform:parallel_for",
            "//platform:platform_info",
            "//platform/testing:heap_counter",
            "//tensor",
            "//tensor:layout",
            "//tensor:memory",
            "@abseil-cpp//absl/functional:function_ref",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/time",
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

    strake_cc_test(
        name = "loader_test",
        srcs = ["loader_test.cc"],
        data = ["//backends/testing:journal_plugins"],
        tags = ["threads"],
        deps = [
            ":backend",
            ":loader",
            ":plugin_abi",
            "//backends/testing:fake_driver",
            "//platform/internal:file",
            "//platform/testing:temp_dir",
            "//tensor",
            "//tensor:layout",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
        ],
    )

    strake_cc_library(
        name = "default_loader",
        srcs = ["default_loader.cc"],
        hdrs = ["default_loader.h"],
        visibility = PUBLIC,
        deps = [
            ":loader",
            "//backends/builtin",
        ],
    )

    strake_cc_test(
        name = "default_loader_test",
        srcs = ["default_loader_test.cc"],
        deps = [":default_loader"],
    )
