load("//tools:defs.bzl", "PUBLIC", "UNOPTIMISED", "strake_cc_library", "strake_cc_test")

strake_cc_library(
    name = "sdk",
    srcs = ["plugin.cc"],
    hdrs = ["plugin.h"],
    copts = ["-fexceptions"],
    implementation_deps = [
        "//backends/internal/adapter:abi_values",
        "//platform:dtype",
        "//platform:parallel_for",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//platform/internal:printable",
        "//tensor:layout",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":parts",
        "//backends:plugin_abi",
        "//backends:subgraph",
        "@abseil-cpp//absl/status:statusor",
    ],
)

# Its headers are parts of plugin.h, but for entries.h and schema_table.h.
strake_cc_library(
    name = "parts",
    srcs = [
        "device.cc",
        "memory_table.cc",
        "schema_table.cc",
        "settings.cc",
        "work_queue.cc",
    ],
    hdrs = [
        "device.h",
        "entries.h",
        "schema_table.h",
        "settings.h",
        "work_queue.h",
    ],
    # Entries catch what the standard library and drivers throw.
    copts = ["-fexceptions"],
    implementation_deps = [
        "//backends/internal/adapter:abi_values",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//platform/internal:printable",
        "//platform/internal/description:type_names",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/strings",
    ],
    linkopts = ["-pthread"],
    deps = [
        "//backends:device",
        "//backends:plugin_abi",
        "//backends/ops",
        "//platform:compile_options",
        "//platform:dtype",
        "//platform:parallel_for",
        "//platform/internal:process_mark",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_library(
    name = "check_conformance",
    srcs = ["check_conformance.cc"],
    hdrs = ["check_conformance.h"],
    copts = UNOPTIMISED,
    implementation_deps = [
        "//backends:loader",
        "//platform:thread_pool",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        "//backends:backend",
        "//backends:conformance",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_test(
    name = "schemas_test",
    srcs = ["schemas_test.cc"],
    deps = [
        ":sdk",
        "//backends:conformance",
        "//backends:loader",
        "//backends/ops",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)
