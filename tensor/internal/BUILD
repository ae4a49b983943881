load("//tools:defs.bzl", "INTERNAL", "strake_cc_library")

strake_cc_library(
    name = "layout_digits",
    hdrs = ["layout_digits.h"],
    visibility = ["//tensor:__subpackages__"],
    deps = ["@abseil-cpp//absl/container:inlined_vector"],
)

strake_cc_library(
    name = "layout_tag",
    srcs = ["layout_tag.cc"],
    hdrs = ["layout_tag.h"],
    visibility = INTERNAL,
    deps = [
        "//platform:dtype",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_library(
    name = "npy_header",
    srcs = ["npy_header.cc"],
    hdrs = ["npy_header.h"],
    implementation_deps = [
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    visibility = INTERNAL,
    deps = [
        "//platform:dtype",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_library(
    name = "npy_array",
    srcs = ["npy_array.cc"],
    hdrs = ["npy_array.h"],
    implementation_deps = [
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "@abseil-cpp//absl/strings",
    ],
    visibility = INTERNAL,
    deps = [
        ":npy_header",
        "//platform/internal:file",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "npy_tensor",
    srcs = ["npy_tensor.cc"],
    hdrs = ["npy_tensor.h"],
    implementation_deps = [
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//tensor:copy",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    visibility = INTERNAL,
    deps = [
        ":npy_array",
        ":npy_header",
        "//platform:dtype",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_library(
    name = "layout_digest",
    hdrs = ["layout_digest.h"],
    visibility = ["//tensor:__pkg__"],
    deps = [
        "//platform:dtype",
        "//tensor:layout",
    ],
)

strake_cc_library(
    name = "forest",
    hdrs = ["forest.h"],
    deps = ["@abseil-cpp//absl/container:inlined_vector"],
)

strake_cc_library(
    name = "range_set",
    srcs = ["range_set.cc"],
    hdrs = ["range_set.h"],
    implementation_deps = ["@abseil-cpp//absl/strings"],
    deps = [
        ":forest",
        "//tensor:memory_space",
    ],
)

strake_cc_library(
    name = "live_accesses",
    srcs = ["live_accesses.cc"],
    hdrs = ["live_accesses.h"],
    implementation_deps = [
        ":range_set",
        "@abseil-cpp//absl/strings",
    ],
    visibility = ["//tensor:__pkg__"],
    deps = [
        ":forest",
        "//tensor:memory_space",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_library(
    name = "stripes",
    hdrs = ["stripes.h"],
    visibility = ["//tensor:__pkg__"],
    deps = [
        ":layout_digits",
        "//platform:dtype",
        "//tensor:layout",
        "//tensor:memory_space",
    ],
)

strake_cc_library(
    name = "coherence_tracker",
    srcs = ["coherence_tracker.cc"],
    hdrs = ["coherence_tracker.h"],
    implementation_deps = [
        "//platform:status_macros",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":live_accesses",
        ":range_set",
        "//tensor:memory_space",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_library(
    name = "allocation",
    srcs = ["allocation.cc"],
    hdrs = ["allocation.h"],
    implementation_deps = [
        ":range_set",
        "@abseil-cpp//absl/strings",
    ],
    visibility = ["//tensor:__pkg__"],
    deps = [
        ":coherence_tracker",
        ":live_accesses",
        "//platform:status_macros",
        "//platform/internal:spin_lock",
        "//tensor:memory_space",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "block_heap",
    srcs = ["block_heap.cc"],
    hdrs = ["block_heap.h"],
    visibility = ["//tensor:__pkg__"],
    deps = ["//tensor:memory_space"],
)

strake_cc_library(
    name = "cached_memory",
    srcs = ["cached_memory.cc"],
    hdrs = ["cached_memory.h"],
    visibility = ["//tensor:__pkg__"],
    deps = ["//tensor:memory_space"],
)

strake_cc_library(
    name = "device_copy",
    srcs = ["device_copy.cc"],
    hdrs = ["device_copy.h"],
    implementation_deps = [
        "//platform:number",
        "//platform:status_macros",
        "//tensor:copy_nest",
        "//tensor:copy_nest_plan",
        "//tensor:layout",
        "//tensor:memory",
    ],
    visibility = ["//tensor:__pkg__"],
    deps = [
        ":copy_access",
        ":planned_transfer",
        ":staged_copy",
        "//tensor",
        "//tensor:copy_plan",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "slices",
    srcs = ["slices.cc"],
    hdrs = ["slices.h"],
    implementation_deps = [
        "//platform:dtype",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "@abseil-cpp//absl/strings",
    ],
    visibility = ["//tensor:__pkg__"],
    deps = [
        "//platform:parallel_for",
        "//tensor:copy_indices",
        "//tensor:copy_plan",
        "//tensor:layout",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_library(
    name = "sliced_tensor",
    srcs = ["sliced_tensor.cc"],
    hdrs = ["sliced_tensor.h"],
    deps = [
        ":copy_access",
        ":slices",
        "//tensor",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "mover",
    srcs = ["mover.cc"],
    hdrs = ["mover.h"],
    implementation_deps = [
        ":copy_access",
        ":device_copy",
        ":sliced_tensor",
        "//platform:parallel_for",
        "//platform:status_macros",
        "//tensor:layout",
        "//tensor:memory",
    ],
    visibility = ["//tensor:__pkg__"],
    deps = [
        ":slices",
        "//platform:observer",
        "//tensor",
        "//tensor:copy",
        "//tensor:copy_indices",
        "//tensor:copy_plan",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "kept_copy",
    srcs = ["kept_copy.cc"],
    hdrs = ["kept_copy.h"],
    implementation_deps = [
        ":copy_access",
        "//platform:status_macros",
        "//tensor:memory",
    ],
    visibility = INTERNAL,
    deps = [
        "//tensor",
        "//tensor:copy",
        "//tensor:copy_plan",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_library(
    name = "quantized_slices",
    srcs = ["quantized_slices.cc"],
    hdrs = ["quantized_slices.h"],
    implementation_deps = [
        "//platform:status_macros",
        "@abseil-cpp//absl/strings",
    ],
    visibility = ["//tensor:__pkg__"],
    deps = [
        ":slices",
        "//tensor:copy_indices",
        "//tensor:layout",
        "//tensor:quantized_copy_plan",
        "//tensor:quantized_layout",
        "//tensor/internal/quant:parts",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "quantized_mover",
    srcs = ["quantized_mover.cc"],
    hdrs = ["quantized_mover.h"],
    implementation_deps = [
        ":copy_access",
        ":quantized_slices",
        ":sliced_tensor",
        "//platform:parallel_for",
        "//platform:status_macros",
        "//tensor",
        "//tensor:copy_indices",
        "//tensor:layout",
        "//tensor:memory",
        "//tensor:quantized_layout",
        "//tensor/internal/quant:parts",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    visibility = ["//tensor:__pkg__"],
    deps = [
        ":mover",
        ":slices",
        "//tensor:copy",
        "//tensor:quantized_copy_plan",
        "//tensor:quantized_tensor",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "copy_access",
    srcs = ["copy_access.cc"],
    hdrs = ["copy_access.h"],
    implementation_deps = [
        ":stripes",
        "//platform:dtype",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "@abseil-cpp//absl/strings",
    ],
    visibility = ["//tensor:__pkg__"],
    deps = [
        "//tensor",
        "//tensor:copy_plan",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "tile",
    srcs = ["tile.cc"],
    hdrs = ["tile.h"],
    implementation_deps = [
        ":copy_access",
        "//platform:dtype",
        "//platform/internal:checked_math",
        "@abseil-cpp//absl/status",
    ],
    visibility = ["//tensor:__pkg__"],
    deps = [
        "//tensor",
        "//tensor:copy_nest",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "planned_transfer",
    srcs = ["planned_transfer.cc"],
    hdrs = ["planned_transfer.h"],
    implementation_deps = [
        "//platform:status_macros",
        "@abseil-cpp//absl/types:span",
    ],
    deps = [
        "//tensor:copy_nest",
        "//tensor:memory_space",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "staged_tiling",
    srcs = ["staged_tiling.cc"],
    hdrs = ["staged_tiling.h"],
    implementation_deps = [
        ":copy_access",
        ":layout_digits",
        ":planned_transfer",
        "//platform/internal:checked_math",
    ],
    deps = [
        ":tile",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
    ],
)

strake_cc_library(
    name = "staged_copy",
    srcs = ["staged_copy.cc"],
    hdrs = ["staged_copy.h"],
    implementation_deps = [
        ":copy_access",
        ":planned_transfer",
        ":staged_tiling",
        ":tile",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//tensor:layout",
        "//tensor:memory",
    ],
    visibility = ["//tensor:__pkg__"],
    deps = [
        "//platform:parallel_for",
        "//tensor",
        "//tensor:copy_plan",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)
