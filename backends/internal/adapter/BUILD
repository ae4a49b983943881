# The C++ interface of //backends:backend, over a plugin's table.

load("//tools:defs.bzl", "strake_cc_library")

package(default_visibility = ["//backends:__pkg__"])

strake_cc_library(
    name = "adapter",
    srcs = [
        "engine.cc",
        "launcher.cc",
        "layout_choice.cc",
        "pinned_memory.cc",
        "plugin_device.cc",
        "plugin_error.cc",
        "plugin_instance.cc",
        "plugin_memory.cc",
        "plugin_queue.cc",
        "plugin_schemas.cc",
        "queued_copy.cc",
        "timeline.cc",
    ],
    hdrs = [
        "engine.h",
        "launcher.h",
        "plugin_device.h",
        "plugin_error.h",
        "plugin_instance.h",
        "plugin_schemas.h",
        "queued_copy.h",
        "timeline.h",
    ],
    implementation_deps = [
        ":abi_values",
        "//backends:op",
        "//backends:subgraph",
        "//platform:dtype",
        "//platform:number",
        "//platform:platform_info",
        "//platform:status_macros",
        "//tensor:copy",
        "//tensor:copy_nest_plan",
        "//tensor:layout",
        "//tensor:observed_memory",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/time",
    ],
    deps = [
        "//backends:backend_options",
        "//backends:device",
        "//backends:plugin_abi",
        "//backends/ops",
        "//platform:observer",
        "//platform:parallel_for",
        "//platform/internal:process_mark",
        "//tensor",
        "//tensor:copy_plan",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

# The SDK reads and writes the ABI's structs with the same code.
strake_cc_library(
    name = "abi_values",
    srcs = [
        "abi_subgraph.cc",
        "abi_values.cc",
        "plugin_table.cc",
    ],
    hdrs = [
        "abi_subgraph.h",
        "abi_values.h",
        "plugin_table.h",
    ],
    implementation_deps = [
        "//platform:status_macros",
        "@abseil-cpp//absl/functional:overload",
        "@abseil-cpp//absl/types:span",
    ],
    visibility = [
        "//backends:__pkg__",
        "//backends/sdk:__pkg__",
    ],
    deps = [
        "//backends:device",
        "//backends:op",
        "//backends:plugin_abi",
        "//backends:subgraph",
        "//platform:dtype",
        "//tensor:copy_nest",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)
