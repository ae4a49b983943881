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
        ":context",
        ":discovery",
        ":driver",
        ":memory",
        ":operators",
        ":queue",
        ":user_kernel",
        "//backends:plugin_abi",
        "//backends/internal/plugin",
        "//platform:status_macros",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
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
    name = "discovery",
    srcs = ["discovery.cc"],
    hdrs = ["discovery.h"],
    implementation_deps = [
        "//platform:status_macros",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":driver",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "context",
    srcs = ["context.cc"],
    hdrs = ["context.h"],
    implementation_deps = [
        "//platform:status_macros",
    ],
    deps = [
        ":discovery",
        ":driver",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "memory",
    srcs = ["memory.cc"],
    hdrs = ["memory.h"],
    implementation_deps = [
        ":driver",
        ":queue",
        "//platform:status_macros",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":context",
        "//backends:plugin_abi",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_library(
    name = "queue",
    srcs = ["queue.cc"],
    hdrs = ["queue.h"],
    implementation_deps = [
        "//platform:status_macros",
    ],
    deps = [
        ":driver",
        "//backends/internal/plugin",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "program",
    srcs = ["program.cc"],
    hdrs = ["program.h"],
    implementation_deps = [
        ":discovery",
        "//platform:fingerprint",
        "//platform:status_macros",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":context",
        ":driver",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "signature",
    srcs = ["signature.cc"],
    hdrs = ["signature.h"],
    implementation_deps = [
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":driver",
        "//backends:plugin_abi",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_library(
    name = "sub_buffers",
    srcs = ["sub_buffers.cc"],
    hdrs = ["sub_buffers.h"],
    implementation_deps = [
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":discovery",
        ":driver",
        "//backends:plugin_abi",
        "//tensor:memory",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "user_kernel",
    srcs = ["user_kernel.cc"],
    hdrs = ["user_kernel.h"],
    implementation_deps = [
        ":discovery",
        ":driver",
        ":memory",
        ":program",
        ":queue",
        ":signature",
        ":sub_buffers",
        "//backends:plugin_abi",
        "//platform:status_macros",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":context",
        "//backends/internal/plugin",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "operator_plan",
    srcs = ["operator_plan.cc"],
    hdrs = ["operator_plan.h"],
    implementation_deps = [
        "//backends:op",
        "//backends/opencl/kernels:sources",
        "//platform:dtype",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
    ],
    deps = [
        "//backends/internal/plugin:operation",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "operators",
    srcs = ["operators.cc"],
    hdrs = ["operators.h"],
    implementation_deps = [
        ":discovery",
        ":memory",
        ":program",
        ":queue",
        "//backends:plugin_abi",
        "//platform:status_macros",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":context",
        ":driver",
        ":operator_plan",
        "//backends/internal/plugin",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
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
    deps = [
        ":driver",
        ":queue",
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
    deps = [
        "//backends/testing:expect_conformance",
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
