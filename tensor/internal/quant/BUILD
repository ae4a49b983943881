load("//tools:defs.bzl", "strake_cc_library")

package(default_visibility = ["//tensor:__pkg__"])

strake_cc_library(
    name = "block_format",
    hdrs = ["block_format.h"],
    deps = [
        "//platform:dtype",
        "//tensor:quantized_blocks",
    ],
)

strake_cc_library(
    name = "parts",
    hdrs = ["parts.h"],
    visibility = [
        "//benchmarks:__pkg__",
        "//tensor:__subpackages__",
    ],
    deps = [
        "//platform:dtype",
        "//platform:number",
    ],
)

strake_cc_library(
    name = "kernel_interface",
    hdrs = ["kernels.h"],
    deps = [
        "//platform:dtype",
        "//tensor:quantized_blocks",
    ],
)

strake_cc_library(
    name = "vectors",
    hdrs = [
        "block_encoders-inl.h",
        "decoded_output-inl.h",
        "nibble_decoder-inl.h",
        "range_kernels-inl.h",
        "unpack_kernels-inl.h",
        "vector_groups-inl.h",
    ],
    visibility = ["//visibility:private"],
    deps = [
        ":block_format",
        ":kernel_interface",
        "//platform:dtype",
        "//platform:number",
        "//tensor:quantized_blocks",
        "//tensor/internal/copy:kernel_interface",
        "//tensor/internal/copy:simd_targets",
        "//tensor/internal/copy:vectors",
        "@highway//:hwy",
    ],
)

strake_cc_library(
    name = "simd_kernels",
    srcs = [
        "decode_kernels.cc",
        "encode_kernels.cc",
        "kernels.cc",
    ],
    implementation_deps = [
        ":block_format",
        ":vectors",
        "//platform:dtype",
        "//tensor:quantized_blocks",
        "//tensor/internal/copy:kernel_interface",
        "//tensor/internal/copy:simd_kernels",
        "//tensor/internal/copy:simd_targets",
        "@highway//:hwy",
    ],
    # Highway has each of these include itself once for every target.
    textual_hdrs = [
        "decode_kernels.cc",
        "encode_kernels.cc",
    ],
    deps = [":kernel_interface"],
)

strake_cc_library(
    name = "pipeline",
    srcs = [
        "grid.cc",
        "part_tiles.cc",
        "pipeline.cc",
        "side.cc",
        "stages.cc",
        "tile_groups.cc",
    ],
    hdrs = [
        "grid.h",
        "part_tiles.h",
        "pipeline.h",
        "side.h",
        "stages.h",
        "tile_groups.h",
    ],
    implementation_deps = [
        ":block_format",
        "//platform:number",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//tensor/internal/copy:kernel_interface",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":kernel_interface",
        ":parts",
        ":simd_kernels",
        "//platform:dtype",
        "//platform:parallel_for",
        "//tensor:copy_plan",
        "//tensor:layout",
        "//tensor:quantized_copy_options",
        "//tensor:quantized_layout",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_library(
    name = "repack",
    srcs = ["repack.cc"],
    hdrs = ["repack.h"],
    implementation_deps = [
        ":block_format",
        "//platform:dtype",
        "//platform:status_macros",
        "//tensor:layout",
        "//tensor:quantized_blocks",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":parts",
        "//platform:parallel_for",
        "//tensor:copy_plan",
        "//tensor:quantized_copy_options",
        "//tensor:quantized_layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "reference",
    testonly = True,
    srcs = [
        "reference.cc",
        "reference_blocks.cc",
    ],
    hdrs = ["reference.h"],
    implementation_deps = [
        "//platform:dtype",
        "//platform:number",
        "//tensor:layout",
        "@abseil-cpp//absl/types:span",
    ],
    visibility = [
        "//benchmarks:__pkg__",
        "//tensor:__pkg__",
    ],
    deps = [
        ":parts",
        "//tensor:quantized_blocks",
        "//tensor:quantized_copy_options",
        "//tensor:quantized_layout",
    ],
)

strake_cc_library(
    name = "random_layouts",
    testonly = True,
    srcs = ["random_layouts.cc"],
    hdrs = ["random_layouts.h"],
    implementation_deps = [
        ":block_format",
        "//platform:number",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":parts",
        "//platform:dtype",
        "//tensor:layout",
        "//tensor:quantized_blocks",
        "//tensor:quantized_copy_options",
        "//tensor:quantized_layout",
    ],
)
