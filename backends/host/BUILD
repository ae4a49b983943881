# The kernels that cpu and sim share.

load("//tools:defs.bzl", "strake_cc_library", "strake_cc_test")

package(default_visibility = [
    "//backends/cpu:__pkg__",
    "//backends/sim:__pkg__",
])

SIMD_SOURCES = [
    "simd.cc",
    "simd_lines.cc",
    "simd_planes.cc",
    "simd_rows.cc",
]

strake_cc_library(
    name = "simd",
    srcs = SIMD_SOURCES,
    hdrs = [
        "simd.h",
        "vector_math-inl.h",
    ],
    implementation_deps = [
        "//tensor/internal/copy:simd_targets",
        "@highway//:hwy",
        "@highway//:math",
    ],
    # Highway includes each source again for each instruction set.
    textual_hdrs = SIMD_SOURCES,
    deps = ["//platform:dtype"],
)

strake_cc_library(
    name = "host",
    srcs = [
        "block_sizes.cc",
        "elementwise_kernels.cc",
        "gemm.cc",
        "host_kernel.cc",
        "plane_kernels.cc",
        "pool_kernel.cc",
        "product_kernels.cc",
        "reduction_kernels.cc",
        "resize_kernel.cc",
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
        "//backends/ops",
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
