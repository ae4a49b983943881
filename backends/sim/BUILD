load("//tools:defs.bzl", "PUBLIC", "strake_cc_library", "strake_cc_test")
load("//tools:plugin.bzl", "strake_plugin")

strake_plugin(
    name = "sim",
    srcs = ["sim.cc"],
    hdrs = ["sim.h"],
    visibility = PUBLIC,
    deps = [
        ":chip",
        ":timing",
        ":top_k",
        "//backends:plugin_abi",
        "//backends/host",
        "//backends/sdk",
        "//platform:status_macros",
        "//tensor:sim_memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "chip",
    srcs = [
        "chip.cc",
        "int8_product.cc",
    ],
    hdrs = [
        "chip.h",
        "int8_product.h",
    ],
    implementation_deps = [
        "//platform:number",
        "//platform:status_macros",
        "//tensor:copy_plan",
        "//tensor:layout",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        "//backends:device",
        "//backends:op",
        "//backends:subgraph",
        "//backends/host",
        "//backends/sdk",
        "//platform:dtype",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "timing",
    srcs = ["timing.cc"],
    hdrs = ["timing.h"],
    implementation_deps = ["//platform:status_macros"],
    deps = [
        "//backends/sdk",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "top_k",
    srcs = ["top_k.cc"],
    hdrs = ["top_k.h"],
    implementation_deps = [
        "//platform:dtype",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
    ],
    deps = [
        "//backends/host",
        "//backends/ops",
        "//backends/sdk",
    ],
)

strake_cc_test(
    name = "sim_test",
    srcs = [
        "sim_test.cc",
        "transfers_test.cc",
    ],
    data = [
        ":sim",
        "//examples/platform:Heron1.ini",
    ],
    deps = [
        "//backends:backend",
        "//backends:loader",
        "//backends:op",
        "//backends/sdk:check_conformance",
        "//platform:dtype",
        "//platform:platform_info",
        "//platform/testing:recording_observer",
        "//tensor",
        "//tensor:copy",
        "//tensor:layout",
        "//tensor:memory",
        "//tensor/testing:random_layouts",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "real_chips_test",
    size = "medium",
    srcs = ["real_chips_test.cc"],
    data = [":sim"],
    tags = ["public_data"],
    deps = [
        "//backends:backend",
        "//backends:loader",
        "//backends:op",
        "//backends/sdk:check_conformance",
        "//platform:dtype",
        "//platform:platform_info",
        "//platform/testing:public_data",
        "//tensor:layout",
    ],
)
