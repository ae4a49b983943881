load("//tools:defs.bzl", "strake_cc_library")

package(default_visibility = ["//tensor:__pkg__"])

strake_cc_library(
    name = "kernel_interface",
    hdrs = ["kernels.h"],
    deps = ["//platform:dtype"],
)

strake_cc_library(
    name = "vectors",
    hdrs = [
        "simd_targets.h",
        "transpose_block-inl.h",
        "vector_memory-inl.h",
        "vector_numbers-inl.h",
    ],
    visibility = ["//visibility:private"],
    deps = [
        ":kernel_interface",
        "//platform:dtype",
        "@highway//:hwy",
    ],
)

SIMD_SOURCES = [
    "channel_kernels.cc",
    "number_kernels.cc",
    "ragged_kernels.cc",
    "run_kernels.cc",
    "transpose_kernels.cc",
]

strake_cc_library(
    name = "simd_kernels",
    srcs = SIMD_SOURCES + [
        "kernels.cc",
        "scalar_moves.cc",
    ],
    hdrs = [
        "moves.h",
        "scalar_moves.h",
    ],
    implementation_deps = [
        ":vectors",
        "//platform:dtype",
        "@highway//:hwy",
    ],
    # Highway has each of these include itself once for every target.
    textual_hdrs = SIMD_SOURCES,
    deps = [":kernel_interface"],
)

strake_cc_library(
    name = "nest",
    srcs = ["nest.cc"],
    hdrs = ["nest.h"],
    implementation_deps = [
        "//platform/internal:checked_math",
        "@abseil-cpp//absl/types:span",
    ],
    visibility = [
        "//benchmarks:__pkg__",
        "//tensor:__pkg__",
    ],
    deps = [
        "//tensor:layout",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/functional:function_ref",
    ],
)

strake_cc_library(
    name = "program",
    srcs = [
        "converter.cc",
        "pass.cc",
        "program.cc",
        "route.cc",
        "scalar_numbers.cc",
        "tiling.cc",
    ],
    hdrs = [
        "converter.h",
        "pass.h",
        "program.h",
        "route.h",
        "scalar_numbers.h",
        "tiling.h",
    ],
    implementation_deps = [
        "//platform/internal:number",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":kernel_interface",
        ":nest",
        ":simd_kernels",
        "//platform:dtype",
        "//platform:parallel_for",
        "//tensor:layout",
        "@abseil-cpp//absl/container:inlined_vector",
    ],
)

strake_cc_library(
    name = "copy_checker",
    testonly = True,
    srcs = ["copy_checker.cc"],
    hdrs = ["copy_checker.h"],
    implementation_deps = [
        "//platform:dtype",
        "//platform/internal:number",
        "//platform/internal:status_macros",
        "@abseil-cpp//absl/strings",
    ],
    visibility = [
        "//benchmarks:__pkg__",
        "//tensor:__pkg__",
    ],
    deps = [
        "//platform:parallel_for",
        "//tensor:copy_plan",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
    ],
)
