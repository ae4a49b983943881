# The C++ interface of //backends:backend, over a plugin's table.

load("//tools:defs.bzl", "strake_cc_library")

package(default_visibility = ["//backends:__pkg__"])

strake_cc_library(
    name = "abi_values",
    srcs = ["abi_values.cc"],
    hdrs = ["abi_values.h"],
    implementation_deps = [
        ":plugin_table",
        "//platform:dtype",
        "//platform:status_macros",
        "@abseil-cpp//absl/functional:overload",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
    ],
    deps = [
        "//backends:device",
        "//backends:op",
        "//backends:plugin_abi",
        "//tensor:layout",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "launcher",
    srcs = ["launcher.cc"],
    hdrs = ["launcher.h"],
    implementation_deps = [
        ":abi_values",
        ":plugin_error",
        "//platform:dtype",
        "//platform:status_macros",
        "//tensor",
        "//tensor:layout",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":plugin_kernel",
        "//backends:device",
        "//backends:plugin_abi",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_library(
    name = "layout_choice",
    srcs = ["layout_choice.cc"],
    hdrs = ["layout_choice.h"],
    implementation_deps = [
        ":abi_values",
        ":plugin_error",
        "//backends:plugin_abi",
        "//platform:dtype",
        "//platform:status_macros",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":plugin_instance",
        "//backends:device",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "plugin_device",
    srcs = ["plugin_device.cc"],
    hdrs = ["plugin_device.h"],
    implementation_deps = [
        ":abi_values",
        ":layout_choice",
        ":plugin_error",
        ":plugin_kernel",
        ":plugin_memory",
        ":plugin_queue",
        ":plugin_table",
        "//backends:plugin_abi",
        "//platform:status_macros",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":plugin_instance",
        "//backends:device",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "plugin_error",
    srcs = ["plugin_error.cc"],
    hdrs = ["plugin_error.h"],
    implementation_deps = ["@abseil-cpp//absl/strings"],
    deps = [
        "//backends:plugin_abi",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_library(
    name = "plugin_instance",
    srcs = ["plugin_instance.cc"],
    hdrs = ["plugin_instance.h"],
    implementation_deps = [
        ":plugin_error",
        ":plugin_table",
        "//platform:platform_info",
        "//platform:status_macros",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        "//backends:backend_options",
        "//backends:plugin_abi",
        "//platform:parallel_for",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "plugin_kernel",
    hdrs = ["plugin_kernel.h"],
    deps = [
        "//backends:device",
        "//backends:plugin_abi",
    ],
)

strake_cc_library(
    name = "plugin_memory",
    srcs = ["plugin_memory.cc"],
    hdrs = ["plugin_memory.h"],
    implementation_deps = [
        ":plugin_error",
        ":plugin_table",
        "//platform:status_macros",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":plugin_instance",
        "//backends:plugin_abi",
        "//tensor:memory",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "plugin_queue",
    srcs = ["plugin_queue.cc"],
    hdrs = ["plugin_queue.h"],
    implementation_deps = [
        ":launcher",
        ":plugin_error",
        ":timeline",
        "//platform:status_macros",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
    ],
    deps = [
        ":plugin_kernel",
        "//backends:device",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "plugin_table",
    srcs = ["plugin_table.cc"],
    hdrs = ["plugin_table.h"],
    implementation_deps = [
        "//platform:status_macros",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        "//backends:plugin_abi",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "timeline",
    srcs = ["timeline.cc"],
    hdrs = ["timeline.h"],
    implementation_deps = [
        ":plugin_error",
        "//backends:plugin_abi",
        "//platform:status_macros",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/time",
    ],
    deps = [
        ":launcher",
        ":plugin_kernel",
        "//backends:device",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)
