# The kernels that cpu and sim share.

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
    name = "host",
    srcs = [
        "block_sizes.cc",
        "elementwise_kernels.cc",
        "gemm.cc",
        "host_kernel.cc",
        "pool_kernel.cc",
        "product_kernels.cc",
    ],
    hdrs = [
        "block_sizes.h",
        "direct_kernels.h",
        "gemm.h",
        "host_kernel.h",
        "machine.h",
    ],
    implementation_deps = [
        "//backends:reference",
        "//platform:status_macros",
        "//platform/internal:printable",
        "//tensor:copy_plan",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":simd",
        "//backends:device",
        "//backends:op",
        "//backends/sdk",
        "//platform:dtype",
        "//platform:parallel_for",
        "//platform/internal:checked_math",
        "//tensor:layout",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_test(
    name = "host_kernel_test",
    srcs = ["host_kernel_test.cc"],
    deps = [
        ":host",
        ":simd",
        "//backends:device",
        "//backends:op",
        "//backends:reference",
        "//platform:dtype",
        "//platform:number",
        "//platform:thread_pool",
        "//platform/testing:heap_counter",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
    ],
)
