load("//tools:defs.bzl", "NEEDS_LINUX", "PUBLIC", "strake_cc_library", "strake_cc_test")

strake_cc_library(
    name = "layout",
    srcs = [
        "layout.cc",
        "layout_overlap.cc",
        "layout_serialize.cc",
        "layout_text.cc",
        "layout_views.cc",
    ],
    hdrs = ["layout.h"],
    implementation_deps = [
        "//platform:fingerprint",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//tensor/internal:layout_digits",
        "//tensor/internal:layout_tag",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        "//platform:dtype",
        "@abseil-cpp//absl/base:core_headers",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_test(
    name = "layout_test",
    srcs = [
        "layout_property_test.cc",
        "layout_test.cc",
        "layout_text_test.cc",
    ],
    deps = [
        ":layout",
        "//platform:dtype",
        "//platform:fingerprint",
        "//platform/testing:heap_counter",
        "@abseil-cpp//absl/hash",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_test(
    name = "layout_onednn_test",
    srcs = ["layout_onednn_test.cc"],
    deps = [
        ":layout",
        "//platform:dtype",
        "@abseil-cpp//absl/strings",
        "@strake_sdks//:onednn",
    ],
)

strake_cc_library(
    name = "npy",
    srcs = ["npy.cc"],
    hdrs = ["npy.h"],
    implementation_deps = [
        ":layout",
        ":memory",
        "//platform:status_macros",
        "//tensor/internal:npy_array",
        "//tensor/internal:npy_header",
        "//tensor/internal:npy_tensor",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":tensor",
        "//platform:dtype",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "npy_test",
    srcs = ["npy_test.cc"],
    deps = [
        ":copy",
        ":layout",
        ":memory",
        ":npy",
        ":sim_memory",
        ":tensor",
        "//platform:dtype",
        "//platform/testing:temp_dir",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "tensor_file_info",
    hdrs = ["tensor_file_info.h"],
    visibility = PUBLIC,
    deps = [
        ":layout",
        ":quantized_blocks",
        "//platform:dtype",
    ],
)

strake_cc_library(
    name = "tensor_file",
    srcs = [
        "tensor_file.cc",
        "tensor_file_writer.cc",
    ],
    hdrs = ["tensor_file.h"],
    implementation_deps = [
        ":quantized_formats",
        ":quantized_layout",
        "//platform:status_macros",
        "//platform/internal:file",
        "//tensor/internal:npy_tensor",
        "//tensor/internal/weights:headers",
        "//tensor/internal/weights:mapped_file",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":layout",
        ":memory",
        ":quantized_tensor",
        ":tensor",
        ":tensor_file_info",
        "//platform:dtype",
        "@abseil-cpp//absl/base:core_headers",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "tensor_file_test",
    srcs = [
        "tensor_file_gguf_test.cc",
        "tensor_file_test.cc",
    ],
    deps = [
        ":layout",
        ":memory",
        ":quantized_tensor",
        ":sim_memory",
        ":tensor",
        ":tensor_file",
        "//platform:dtype",
        "//platform/testing:file_size_limit",
        "//platform/testing:temp_dir",
        "//tensor/internal/weights:headers",
        "//tensor/internal/weights:test_files",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "image_copy",
    srcs = ["image_copy.cc"],
    hdrs = ["image_copy.h"],
    implementation_deps = [
        ":copy_plan",
        ":layout",
        "//platform:dtype",
        "//platform:observer",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//tensor/internal:copy_access",
        "//tensor/internal:layout_digits",
        "//tensor/internal/image:frame",
        "//tensor/internal/image:program",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":copy",
        ":image_plan",
        ":memory",
        ":tensor",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_test(
    name = "image_copy_test",
    srcs = ["image_copy_test.cc"],
    deps = [
        ":copy",
        ":image_copy",
        ":image_plan",
        ":layout",
        ":memory",
        ":sim_memory",
        ":tensor",
        "//platform:dtype",
        "//platform:observer",
        "//platform/testing:heap_counter",
        "//tensor/internal/image:image_checker",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_library(
    name = "image_options",
    hdrs = ["image_options.h"],
    visibility = ["//tensor:__subpackages__"],
    deps = [":copy_plan"],
)

strake_cc_library(
    name = "image_plan",
    srcs = ["image_plan.cc"],
    hdrs = ["image_plan.h"],
    implementation_deps = [
        "//platform:status_macros",
        "//tensor/internal/image:frame",
        "//tensor/internal/image:program",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":image_options",
        ":layout",
        "//platform:parallel_for",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_test(
    name = "image_plan_test",
    srcs = [
        "image_plan_property_test.cc",
        "image_plan_test.cc",
    ],
    deps = [
        ":copy_plan",
        ":image_plan",
        ":layout",
        "//platform:dtype",
        "//platform:parallel_for",
        "//platform:thread_pool",
        "//platform/testing:heap_counter",
        "//tensor/internal/image:image_checker",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_library(
    name = "dlpack",
    srcs = ["dlpack.cc"],
    hdrs = ["dlpack.h"],
    implementation_deps = [
        ":layout",
        ":memory",
        "//platform:dtype",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
    ],
    visibility = PUBLIC,
    deps = [
        ":tensor",
        "@abseil-cpp//absl/status:statusor",
        "@dlpack",
    ],
)

strake_cc_test(
    name = "dlpack_test",
    srcs = ["dlpack_test.cc"],
    deps = [
        ":copy",
        ":dlpack",
        ":layout",
        ":memory",
        ":sim_memory",
        ":tensor",
        "//platform:dtype",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_library(
    name = "layout_manager",
    srcs = ["layout_manager.cc"],
    hdrs = ["layout_manager.h"],
    implementation_deps = ["//tensor/internal:layout_digest"],
    visibility = PUBLIC,
    deps = [
        ":layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_test(
    name = "layout_manager_test",
    srcs = ["layout_manager_test.cc"],
    deps = [
        ":layout",
        ":layout_manager",
        "//platform:dtype",
        "//platform/testing:heap_counter",
        "//platform/testing:heap_failure",
        "//tensor/internal:layout_digest",
        "@abseil-cpp//absl/base:config",
        "@abseil-cpp//absl/hash",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_library(
    name = "copy_nest",
    srcs = ["copy_nest.cc"],
    hdrs = ["copy_nest.h"],
    implementation_deps = [
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_library(
    name = "copy_nest_plan",
    srcs = ["copy_nest_plan.cc"],
    hdrs = ["copy_nest_plan.h"],
    implementation_deps = [
        "//platform:dtype",
        "//tensor/internal/copy:nest",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":copy_nest",
        ":layout",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "copy_nest_test",
    srcs = ["copy_nest_test.cc"],
    deps = [
        ":copy_nest",
        ":copy_nest_plan",
        ":copy_plan",
        ":layout",
        "//platform:dtype",
        "//tensor/testing:dma_space",
        "//tensor/testing:random_layouts",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_library(
    name = "memory_space",
    srcs = ["memory_space.cc"],
    hdrs = [
        "access.h",
        "memory_space.h",
    ],
    implementation_deps = [
        "//platform:status_macros",
        "//platform/internal:system",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":copy_nest",
        "@abseil-cpp//absl/functional:any_invocable",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "memory",
    srcs = [
        "buffer.cc",
        "buffer_access.cc",
        "buffer_creation.cc",
        "memory_pool.cc",
    ],
    hdrs = [
        "buffer.h",
        "buffer_access.h",
        "memory.h",
        "memory_pool.h",
    ],
    # g++ would load a ByteRange whole just after storing its halves, which stalls.
    copts = ["-fno-tree-slp-vectorize"],
    implementation_deps = [
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//platform/internal:spin_lock",
        "//platform/internal:system",
        "//tensor/internal:allocation",
        "//tensor/internal:block_heap",
        "//tensor/internal:live_accesses",
        "@abseil-cpp//absl/base:core_headers",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":memory_space",
        "@abseil-cpp//absl/base:core_headers",
        "@abseil-cpp//absl/functional:any_invocable",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "memory_test",
    srcs = [
        "buffer_test.cc",
        "coherence_property_test.cc",
        "coherence_test.cc",
        "conflict_property_test.cc",
        "conflict_test.cc",
        "memory_heap_failure_test.cc",
        "memory_pool_test.cc",
    ],
    deps = [
        ":layout",
        ":memory",
        ":sim_memory",
        ":tensor",
        "//platform:dtype",
        "//platform:status_macros",
        "//platform/testing:heap_counter",
        "//platform/testing:heap_failure",
        "//platform/testing:resident_memory",
        "//tensor/testing:intercepted_space",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "observed_memory",
    srcs = ["observed_memory.cc"],
    hdrs = ["observed_memory.h"],
    implementation_deps = [
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
    visibility = PUBLIC,
    deps = [
        ":memory_space",
        "//platform:observer",
    ],
)

strake_cc_test(
    name = "observed_memory_test",
    srcs = ["observed_memory_test.cc"],
    deps = [
        ":memory",
        ":observed_memory",
        ":sim_memory",
        "//platform/testing:recording_observer",
        "//tensor/testing:dma_space",
    ],
)

strake_cc_library(
    name = "sim_memory",
    srcs = ["sim_memory.cc"],
    hdrs = ["sim_memory.h"],
    implementation_deps = [
        "//platform:status_macros",
        "//tensor/internal:allocation",
        "//tensor/internal:cached_memory",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":memory_space",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "sim_memory_test",
    srcs = ["sim_memory_test.cc"],
    deps = [
        ":memory_space",
        ":sim_memory",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_library(
    name = "fd_memory",
    srcs = ["fd_memory.cc"],
    hdrs = ["fd_memory.h"],
    implementation_deps = [
        "//platform:status_macros",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    target_compatible_with = NEEDS_LINUX,
    visibility = PUBLIC,
    deps = [
        ":memory",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "fd_memory_test",
    srcs = ["fd_memory_test.cc"],
    deps = [
        ":fd_memory",
        ":memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "tensor",
    srcs = [
        "tensor.cc",
    ],
    hdrs = [
        "elements.h",
        "tensor.h",
    ],
    implementation_deps = [
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//tensor/internal:layout_digits",
        "//tensor/internal:stripes",
        "@abseil-cpp//absl/container:inlined_vector",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":layout",
        ":memory",
        "//platform:dtype",
        "@abseil-cpp//absl/base:core_headers",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_test(
    name = "tensor_test",
    srcs = ["tensor_test.cc"],
    deps = [
        ":layout",
        ":memory",
        ":sim_memory",
        ":tensor",
        "//platform:dtype",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "copy",
    srcs = ["copy.cc"],
    hdrs = ["copy.h"],
    implementation_deps = [
        ":memory",
        "//platform:status_macros",
        "//tensor/internal:copy_access",
        "//tensor/internal:device_copy",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":copy_plan",
        ":tensor",
        "//platform:observer",
        "//platform:parallel_for",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_test(
    name = "copy_test",
    srcs = [
        "copy_spaces_property_test.cc",
        "copy_test.cc",
    ],
    deps = [
        ":copy",
        ":copy_plan",
        ":layout",
        ":memory",
        ":sim_memory",
        ":tensor",
        "//platform:dtype",
        "//platform:parallel_for",
        "//tensor/testing:dma_space",
        "//tensor/testing:float_tensors",
        "//tensor/testing:intercepted_space",
        "//tensor/testing:random_layouts",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "copy_indices",
    hdrs = ["copy_indices.h"],
    visibility = PUBLIC,
    deps = ["@abseil-cpp//absl/base:core_headers"],
)

strake_cc_library(
    name = "indexed_copy_plan",
    srcs = ["indexed_copy_plan.cc"],
    hdrs = ["indexed_copy_plan.h"],
    implementation_deps = [
        "//platform:status_macros",
        "//tensor/internal:slices",
    ],
    visibility = PUBLIC,
    deps = [
        ":copy_indices",
        ":copy_plan",
        ":layout",
        "//platform:parallel_for",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "indexed_copy_plan_test",
    srcs = ["indexed_copy_plan_test.cc"],
    deps = [
        ":copy_plan",
        ":indexed_copy_plan",
        "//platform:thread_pool",
        "//platform/testing:heap_counter",
        "//tensor/testing:float_tensors",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_library(
    name = "bound_copy",
    srcs = [
        "bound_copy.cc",
        "bound_copy_quantized.cc",
    ],
    hdrs = ["bound_copy.h"],
    implementation_deps = [
        "//platform:status_macros",
        "//tensor/internal:copy_access",
        "//tensor/internal:mover",
        "//tensor/internal:quantized_mover",
        "//tensor/internal:quantized_slices",
        "//tensor/internal:slices",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":copy",
        ":copy_indices",
        ":copy_plan",
        ":quantized_copy_plan",
        ":quantized_tensor",
        ":tensor",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "bound_copy_test",
    srcs = [
        "bound_copy_property_test.cc",
        "bound_copy_quantized_test.cc",
        "bound_copy_test.cc",
    ],
    deps = [
        ":bound_copy",
        ":indexed_copy_plan",
        ":indexed_quantized_copy_plan",
        ":layout",
        ":memory",
        ":quantized_formats",
        ":quantized_tensor",
        ":sim_memory",
        ":tensor",
        "//platform:dtype",
        "//platform:number",
        "//platform:observer",
        "//platform:thread_pool",
        "//platform/testing:heap_counter",
        "//tensor/testing:dma_space",
        "//tensor/testing:float_tensors",
        "//tensor/testing:random_layouts",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "indexed_quantized_copy_plan",
    srcs = ["indexed_quantized_copy_plan.cc"],
    hdrs = ["indexed_quantized_copy_plan.h"],
    implementation_deps = [
        "//platform:status_macros",
        "//tensor/internal:quantized_slices",
        "//tensor/internal:slices",
        "//tensor/internal/quant:parts",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":copy_indices",
        ":quantized_copy_plan",
        ":quantized_layout",
        "//platform:parallel_for",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "copy_plan",
    srcs = ["copy_plan.cc"],
    hdrs = ["copy_plan.h"],
    implementation_deps = [
        "//platform:dtype",
        "//platform:number",
        "//platform:status_macros",
        "//tensor/internal/copy:kernel_interface",
        "//tensor/internal/copy:nest",
        "//tensor/internal/copy:program",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":layout",
        "//platform:parallel_for",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "quantized_blocks",
    srcs = ["quantized_blocks.cc"],
    hdrs = ["quantized_blocks.h"],
    implementation_deps = [
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        "//platform:dtype",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "quantized_layout",
    srcs = ["quantized_layout.cc"],
    hdrs = ["quantized_layout.h"],
    implementation_deps = [
        "//platform:dtype",
        "//platform/internal:checked_math",
        "//tensor/internal/quant:parts",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":layout",
        ":quantized_blocks",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_library(
    name = "quantized_formats",
    srcs = ["quantized_formats.cc"],
    hdrs = ["quantized_formats.h"],
    implementation_deps = [
        ":layout",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":quantized_blocks",
        ":quantized_layout",
        "//platform:dtype",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_library(
    name = "quantized_copy_options",
    hdrs = ["quantized_copy_options.h"],
    visibility = ["//tensor:__subpackages__"],
    deps = [":copy_plan"],
)

strake_cc_library(
    name = "quantized_copy_plan",
    srcs = ["quantized_copy_plan.cc"],
    hdrs = ["quantized_copy_plan.h"],
    implementation_deps = [
        ":copy_plan",
        ":layout",
        ":quantized_blocks",
        "//platform:dtype",
        "//platform:status_macros",
        "//tensor/internal/quant:kernel_interface",
        "//tensor/internal/quant:parts",
        "//tensor/internal/quant:pipeline",
        "//tensor/internal/quant:repack",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":quantized_copy_options",
        ":quantized_layout",
        "//platform:parallel_for",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "quantized_tensor",
    srcs = [
        "quantized_tensor.cc",
        "quantized_tensor_copy.cc",
    ],
    hdrs = ["quantized_tensor.h"],
    implementation_deps = [
        ":quantized_blocks",
        "//platform:dtype",
        "//platform:observer",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//tensor/internal:copy_access",
        "//tensor/internal:layout_digits",
        "//tensor/internal/quant:parts",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":copy",
        ":layout",
        ":memory",
        ":quantized_copy_plan",
        ":quantized_layout",
        ":tensor",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "quantized_copy_plan_test",
    srcs = [
        "quantized_copy_plan_test.cc",
        "quantized_formats_test.cc",
    ],
    deps = [
        ":copy_plan",
        ":layout",
        ":quantized_blocks",
        ":quantized_copy_plan",
        ":quantized_formats",
        ":quantized_layout",
        "//platform:dtype",
        "//platform:fingerprint",
        "//platform:number",
        "//platform:parallel_for",
        "//platform/testing:heap_counter",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_test(
    name = "quantized_copy_plan_property_test",
    size = "medium",
    srcs = ["quantized_copy_plan_property_test.cc"],
    deps = [
        ":copy_plan",
        ":layout",
        ":quantized_blocks",
        ":quantized_copy_plan",
        ":quantized_formats",
        ":quantized_layout",
        "//platform:dtype",
        "//platform:number",
        "//platform:thread_pool",
        "//tensor/internal/copy:copy_checker",
        "//tensor/internal/quant:parts",
        "//tensor/internal/quant:random_layouts",
        "//tensor/internal/quant:reference",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_test(
    name = "quantized_tensor_test",
    srcs = ["quantized_tensor_test.cc"],
    deps = [
        ":copy",
        ":layout",
        ":memory",
        ":quantized_blocks",
        ":quantized_copy_plan",
        ":quantized_formats",
        ":quantized_layout",
        ":quantized_tensor",
        ":sim_memory",
        ":tensor",
        "//platform:dtype",
        "//platform:number",
        "//tensor/internal/quant:parts",
        "//tensor/internal/quant:random_layouts",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_test(
    name = "copy_plan_property_test",
    size = "medium",
    srcs = ["copy_plan_property_test.cc"],
    deps = [
        ":copy_plan",
        ":layout",
        "//platform:dtype",
        "//platform:number",
        "//platform:thread_pool",
        "//tensor/internal/copy:copy_checker",
    ],
)

strake_cc_test(
    name = "copy_plan_test",
    srcs = ["copy_plan_test.cc"],
    deps = [
        ":copy_plan",
        ":layout",
        "//platform:dtype",
        "//platform:parallel_for",
        "//platform:thread_pool",
        "//platform/testing:heap_counter",
        "//tensor/internal/copy:copy_checker",
        "@abseil-cpp//absl/base:config",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "copy_plan_large_test",
    size = "medium",
    srcs = ["copy_plan_large_test.cc"],
    deps = [
        ":copy_plan",
        ":layout",
        "//platform:dtype",
        "//platform:thread_pool",
        "//tensor/internal/copy:copy_checker",
    ],
)

strake_cc_test(
    name = "copy_plan_onednn_test",
    srcs = ["copy_plan_onednn_test.cc"],
    deps = [
        ":copy_plan",
        ":layout",
        "//platform:dtype",
        "@strake_sdks//:onednn",
    ],
)
