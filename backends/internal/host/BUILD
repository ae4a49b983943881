load("//tools:defs.bzl", "strake_cc_library", "strake_cc_test")

package(default_visibility = [
    "//backends/cpu:__pkg__",
    "//backends/sim:__pkg__",
])

strake_cc_library(
    name = "simd",
    srcs = ["simd.cc"],
    hdrs = ["simd.h"],
    implementation_deps = [
        "//tensor/internal/copy:simd_targets",
        "@highway//:hwy",
    ],
    # Highway includes the source again for each instruction set.
    textual_hdrs = ["simd.cc"],
    deps = ["//platform:dtype"],
)

strake_cc_library(
    name = "machine",
    hdrs = ["machine.h"],
    deps = [
        ":simd",
        "//platform:parallel_for",
        "//platform/internal:checked_math",
        "@abseil-cpp//absl/functional:function_ref",
    ],
)

strake_cc_library(
    name = "gemm",
    srcs = ["gemm.cc"],
    hdrs = ["gemm.h"],
    implementation_deps = [
        ":simd",
        "//platform:parallel_for",
        "//platform/internal:checked_math",
    ],
    visibility = ["//visibility:private"],
    deps = [
        ":machine",
        "@abseil-cpp//absl/functional:function_ref",
    ],
)

strake_cc_library(
    name = "host_kernel",
    srcs = [
        "elementwise_kernels.cc",
        "host_kernel.cc",
        "pool_kernel.cc",
        "product_kernels.cc",
    ],
    hdrs = [
        "direct_kernels.h",
        "host_kernel.h",
    ],
    implementation_deps = [
        ":gemm",
        ":simd",
        "//backends:reference",
        "//platform:dtype",
        "//platform:parallel_for",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//tensor:copy_plan",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":machine",
        "//backends:op",
        "//backends/internal/plugin:operation",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_library(
    name = "block_sizes",
    srcs = ["block_sizes.cc"],
    hdrs = ["block_sizes.h"],
    implementation_deps = [
        "//platform:status_macros",
        "//platform/internal:printable",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        "//backends/internal/plugin",
        "//platform:dtype",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "host_kernel_test",
    srcs = ["host_kernel_test.cc"],
    deps = [
        ":host_kernel",
        ":machine",
        ":simd",
        "//backends:op",
        "//backends:reference",
        "//backends/internal/plugin:operation",
        "//platform:dtype",
        "//platform:number",
        "//platform:thread_pool",
        "//platform/testing:heap_counter",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
    ],
)
