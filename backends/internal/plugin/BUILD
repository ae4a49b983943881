load("//tools:defs.bzl", "strake_cc_library")

package(default_visibility = ["//backends:__subpackages__"])

strake_cc_library(
    name = "abi_values",
    srcs = ["abi_values.cc"],
    hdrs = ["abi_values.h"],
    implementation_deps = [
        "//platform:dtype",
        "//platform:status_macros",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
    ],
    deps = [
        "//backends:op",
        "//backends:plugin_abi",
        "//tensor:layout",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "operation",
    srcs = ["operation.cc"],
    hdrs = ["operation.h"],
    implementation_deps = [
        "//backends:reference",
        "//platform:status_macros",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        "//backends:op",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_library(
    name = "plugin",
    srcs = [
        "memory_table.cc",
        "plugin.cc",
        "settings.cc",
    ],
    hdrs = [
        "device_state.h",
        "plugin.h",
        "serialized.h",
        "settings.h",
    ],
    # Entries catch what the standard library and drivers throw.
    copts = ["-fexceptions"],
    implementation_deps = [
        ":abi_values",
        "//platform:dtype",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//platform/internal:printable",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":operation",
        "//backends:plugin_abi",
        "//platform:parallel_for",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)
