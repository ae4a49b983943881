load("//tools:defs.bzl", "strake_cc_library", "strake_cc_test")

package(default_visibility = ["//tensor:__subpackages__"])

strake_cc_library(
    name = "kernel_interface",
    hdrs = ["kernels.h"],
    deps = ["//platform:dtype"],
)

strake_cc_library(
    name = "simd_targets",
    hdrs = ["simd_targets.h"],
    visibility = [
        "//backends:__subpackages__",
        "//tensor:__subpackages__",
    ],
    deps = ["@highway//:hwy"],
)

strake_cc_library(
    name = "scalar_moves",
    srcs = ["scalar_moves.cc"],
    hdrs = ["scalar_moves.h"],
    visibility = ["//visibility:private"],
    deps = [":kernel_interface"],
)

strake_cc_library(
    name = "vectors",
    hdrs = [
        "block_writer-inl.h",
        "channel_kernels-inl.h",
        "narrowing_kernels-inl.h",
        "nibble_kernels-inl.h",
        "pixel_group-inl.h",
        "ragged_kernels-inl.h",
        "rotation_kernels-inl.h",
        "run_kernels-inl.h",
        "shuffle_kernels-inl.h",
        "sweep_kernels-inl.h",
        "sweeper-inl.h",
        "table_kernels-inl.h",
        "transpose_block-inl.h",
        "transpose_kernels-inl.h",
        "vector_memory-inl.h",
        "vector_numbers-inl.h",
        "wide_kernels-inl.h",
    ],
    deps = [
        ":kernel_interface",
        ":scalar_moves",
        ":simd_targets",
        "//platform:dtype",
        "@highway//:hwy",
    ],
)

SIMD_SOURCES = [
    "move_kernels.cc",
    "number_kernels.cc",
]

strake_cc_library(
    name = "simd_kernels",
    srcs = SIMD_SOURCES + ["kernels.cc"],
    implementation_deps = [
        ":simd_targets",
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
    implementation_deps = ["//platform/internal:checked_math"],
    visibility = [
        "//benchmarks:__subpackages__",
        "//tensor:__pkg__",
    ],
    deps = [
        "//tensor:layout",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_library(
    name = "program",
    srcs = [
        "converter.cc",
        "moves.cc",
        "pass.cc",
        "program.cc",
        "route.cc",
        "stages.cc",
        "tiling.cc",
    ],
    hdrs = [
        "converter.h",
        "moves.h",
        "pass.h",
        "program.h",
        "route.h",
        "stages.h",
        "tiling.h",
    ],
    implementation_deps = [
        ":scalar_moves",
        "//platform:number",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":kernel_interface",
        ":nest",
        ":simd_kernels",
        "//platform:dtype",
        "//platform:parallel_for",
        "//tensor:layout",
        "@abseil-cpp//absl/base:core_headers",
        "@abseil-cpp//absl/container:inlined_vector",
    ],
)

strake_cc_test(
    name = "program_test",
    srcs = ["program_test.cc"],
    deps = [
        ":kernel_interface",
        ":nest",
        ":program",
        "//platform:dtype",
        "//platform:number",
        "//tensor:layout",
    ],
)

strake_cc_library(
    name = "copy_checker",
    testonly = True,
    srcs = ["copy_checker.cc"],
    hdrs = ["copy_checker.h"],
    implementation_deps = [
        "//platform:dtype",
        "//platform:number",
        "//platform:status_macros",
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
