load("//tools:defs.bzl", "PUBLIC", "UNOPTIMISED", "strake_cc_library", "strake_cc_test")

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
        "//backends/testing:journal_plugins",
        "//backends/testing:released_headers",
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
    name = "subgraph",
    srcs = ["subgraph.cc"],
    hdrs = ["subgraph.h"],
    implementation_deps = [
        "//platform:fingerprint",
        "//platform:status_macros",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":op",
        "//tensor:layout",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "partition",
    srcs = ["partition.cc"],
    hdrs = ["partition.h"],
    implementation_deps = [
        ":op",
        "//platform:fingerprint",
        "//platform:status_macros",
        "@abseil-cpp//absl/algorithm:container",
    ],
    visibility = PUBLIC,
    deps = [
        ":device",
        ":subgraph",
        "@abseil-cpp//absl/base:core_headers",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_test(
    name = "partition_test",
    srcs = ["partition_test.cc"],
    deps = [
        ":op",
        ":partition",
        "//tensor:layout",
    ],
)

strake_cc_library(
    name = "device",
    srcs = [
        "declaring_queue.cc",
        "device.cc",
        "kernel.cc",
        "queue.cc",
        "queue_copy.cc",
    ],
    hdrs = [
        "argument.h",
        "device.h",
        "kernel.h",
        "queue.h",
    ],
    implementation_deps = [
        ":reference",
        "//backends/ops",
        "//platform:number",
        "//platform:status_macros",
        "//tensor:copy",
        "@abseil-cpp//absl/algorithm:container",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":op",
        ":subgraph",
        "//platform:dtype",
        "//platform:observer",
        "//tensor",
        "//tensor:copy_plan",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/base:core_headers",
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
        "//platform:status_macros",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        "//platform:observer",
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
        "//backends/internal/adapter",
        "//platform:status_macros",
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
        "declaring_queue_test.cc",
        "queue_copy_test.cc",
        "queue_test.cc",
    ],
    deps = [
        ":backend",
        ":op",
        ":plugin_abi",
        "//backends/testing:fake_driver",
        "//platform:dtype",
        "//platform:observer",
        "//platform:parallel_for",
        "//platform:platform_info",
        "//platform/testing:heap_counter",
        "//platform/testing:recording_observer",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "//tensor:sim_memory",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/time",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_library(
    name = "loader",
    srcs = ["loader.cc"],
    hdrs = ["loader.h"],
    implementation_deps = [
        "//backends/internal:shared_library",
        "//backends/internal/adapter:abi_values",
        "//platform:status_macros",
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

strake_cc_library(
    name = "op",
    hdrs = [
        "op.h",
        "op_geometry.h",
    ],
    visibility = PUBLIC,
    deps = [
        "//backends/ops:table",
        "//platform:dtype",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_test(
    name = "op_test",
    srcs = ["op_test.cc"],
    deps = [
        ":op",
        "//platform:dtype",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "reference",
    hdrs = ["reference.h"],
    visibility = PUBLIC,
    deps = [
        ":op",
        "//backends/ops:table",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

exports_files(
    [
        "op.h",
        "op_geometry.h",
        "reference.h",
    ],
    visibility = ["//backends/ops:__pkg__"],
)

strake_cc_test(
    name = "reference_test",
    srcs = ["reference_test.cc"],
    deps = [
        ":op",
        ":reference",
        "//platform:dtype",
        "//platform:number",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_test(
    name = "unmapping_test",
    srcs = ["unmapping_test.cc"],
    data = [
        "//backends/cpu",
        "//backends/sim",
    ],
    deps = [
        ":backend",
        ":loader",
        ":op",
        "//platform:thread_pool",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "conformance_options",
    hdrs = ["conformance_options.h"],
    visibility = ["//backends/conformance:__pkg__"],
    deps = [
        ":backend",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/time",
    ],
)

strake_cc_library(
    name = "conformance",
    srcs = ["conformance.cc"],
    hdrs = ["conformance.h"],
    copts = UNOPTIMISED,
    implementation_deps = [
        "//backends/conformance:checks",
        "//backends/conformance:operands",
        "//platform:status_macros",
        "//platform/internal:printable",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":backend",
        ":conformance_options",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "conformance_test",
    srcs = ["conformance_test.cc"],
    data = [
        "//backends/testing/faulty",
        "//backends/testing/faulty:faulty_1_0",
        "//backends/testing/faulty:faulty_1_1",
    ],
    deps = [
        ":backend",
        ":conformance",
        ":loader",
        ":op",
        ":plugin_abi",
        "//backends/conformance:checks",
        "//tensor:memory",
        "@abseil-cpp//absl/base:config",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/time",
        "@abseil-cpp//absl/types:span",
    ],
)

exports_files(
    ["plugin_abi.h"],
    visibility = ["//tools:__pkg__"],
)
