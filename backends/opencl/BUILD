load("//tools:defs.bzl", "PUBLIC", "strake_cc_library", "strake_cc_test")
load("//tools:plugin.bzl", "strake_plugin")

strake_plugin(
    name = "opencl",
    srcs = ["opencl.cc"],
    hdrs = ["opencl.h"],
    # A driver's threads outlive the backend, and run its callbacks.
    nodelete = True,
    visibility = PUBLIC,
    deps = [
        ":driver",
        ":parts",
        "//backends:plugin_abi",
        "//backends/sdk",
        "//platform:status_macros",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "driver",
    srcs = ["driver.cc"],
    hdrs = ["driver.h"],
    implementation_deps = [
        "@abseil-cpp//absl/strings",
    ],
    visibility = ["//benchmarks:__pkg__"],
    deps = [
        "@abseil-cpp//absl/status",
        "@strake_sdks//:opencl",
    ],
)

strake_cc_library(
    name = "parts",
    srcs = [
        "context.cc",
        "discovery.cc",
        "memory.cc",
        "operator_plan.cc",
        "operators.cc",
        "pinned_memory.cc",
        "program.cc",
        "queue.cc",
        "signature.cc",
        "sub_buffers.cc",
        "transfer.cc",
        "user_kernel.cc",
    ],
    hdrs = [
        "context.h",
        "discovery.h",
        "memory.h",
        "operator_plan.h",
        "operators.h",
        "program.h",
        "queue.h",
        "signature.h",
        "sub_buffers.h",
        "user_kernel.h",
    ],
    implementation_deps = [
        "//backends:op",
        "//backends/opencl/kernels:sources",
        "//platform:fingerprint",
        "//platform:status_macros",
        "//tensor:layout",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":driver",
        "//backends:device",
        "//backends/sdk",
        "//platform:dtype",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_library(
    name = "quirky_driver",
    testonly = True,
    srcs = ["quirky_driver.cc"],
    hdrs = ["quirky_driver.h"],
    implementation_deps = [":driver"],
    linkopts = ["-ldl"],
    alwayslink = True,
)

strake_cc_test(
    name = "quirks_test",
    size = "medium",
    srcs = ["quirks_test.cc"],
    data = [":opencl"],
    deps = [
        ":quirky_driver",
        "//backends:backend",
        "//backends:loader",
        "//backends:op",
        "//platform:dtype",
        "//tensor",
        "//tensor:copy",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@strake_sdks//:runtime_path",
    ],
)

strake_cc_test(
    name = "opencl_test",
    size = "medium",
    srcs = ["opencl_test.cc"],
    data = [":opencl"],
    # Two devices, so that they are peers.
    env = {"POCL_DEVICES": "cpu cpu"},
    deps = [
        ":driver",
        ":parts",
        "//backends:backend",
        "//backends:loader",
        "//backends:op",
        "//platform:dtype",
        "//platform/testing:temp_dir",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
        "@strake_sdks//:runtime_path",
    ],
)

strake_cc_test(
    name = "operators_test",
    size = "medium",
    srcs = ["operators_test.cc"],
    data = [":opencl"],
    deps = [
        "//backends:backend",
        "//backends:loader",
        "//backends:op",
        "//backends:reference",
        "//platform:dtype",
        "//tensor",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/types:span",
        "@strake_sdks//:runtime_path",
    ],
)

strake_cc_test(
    name = "conformance_test",
    size = "medium",
    srcs = ["conformance_test.cc"],
    data = [":opencl"],
    # Two devices, so that they are peers.
    env = {"POCL_DEVICES": "cpu cpu"},
    deps = [
        "//backends/sdk:check_conformance",
        "@strake_sdks//:runtime_path",
    ],
)

strake_cc_test(
    name = "process_test",
    size = "medium",
    srcs = ["process_test.cc"],
    data = [":opencl"],
    deps = [
        "//backends:backend",
        "//backends:loader",
        "//backends:op",
        "//platform:dtype",
        "//platform:fingerprint",
        "//platform:status_macros",
        "//platform/testing:temp_dir",
        "//runtime:kernel_cache",
        "//runtime:kernel_provider",
        "//tensor",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@strake_sdks//:runtime_path",
    ],
)
