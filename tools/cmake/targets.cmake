# Written by generate.py from the BUILD files. Do not edit.

_strake_folder(platform)
_strake_folder(tensor)
_strake_folder(backends)
_strake_folder(runtime)
_strake_library(call_times
  HDRS backends/onednn/call_times.h)
_strake_generate(OUT backends/opencl/kernels/sources.h
  SRCS backends/opencl/kernels/direct_conv.cl backends/opencl/kernels/elementwise.cl backends/opencl/kernels/matmul.cl backends/opencl/kernels/max_pool.cl backends/opencl/kernels/prelude.cl backends/opencl/kernels/reorder.cl backends/opencl/kernels/tiled_conv.cl backends/opencl/kernels/tiled_product.cl
  COMMAND [==[(
        echo '#pragma once'
        echo 'namespace strake::opencl::sources {'
        for file in $SRCS; do
            printf 'inline constexpr char %s[] = R"opencl(' "$(basename "$file" .cl)"
            cat "$file"
            echo ')opencl";'
        done
        echo '}'
    ) > "$OUT"]==])
_strake_library(internal_backends_opencl_kernels_sources)
_strake_library(internal_backends_opencl_driver
  SRCS backends/opencl/driver.cc
  HDRS backends/opencl/driver.h
  COPTS -ffp-contract=off
  DEPS absl::status strake_uses::opencl
  PRIVATE_DEPS absl::strings
  NEEDS abseil opencl)
_strake_library(plugin_abi C
  HDRS backends/plugin_abi.h)
_strake_library(internal_platform_description_near_names
  SRCS platform/internal/description/near_names.cc
  HDRS platform/internal/description/near_names.h
  COPTS -ffp-contract=off
  PRIVATE_DEPS absl::strings
  NEEDS abseil)
_strake_library(internal_platform_byte_size
  SRCS platform/internal/byte_size.cc
  HDRS platform/internal/byte_size.h
  COPTS -ffp-contract=off
  DEPS absl::strings
  NEEDS abseil)
_strake_library(internal_platform_checked_math
  HDRS platform/internal/checked_math.h)
_strake_library(internal_platform_printable
  SRCS platform/internal/printable.cc
  HDRS platform/internal/printable.h
  COPTS -ffp-contract=off
  PRIVATE_DEPS absl::strings
  NEEDS abseil)
_strake_library(internal_platform_process_mark
  SRCS platform/internal/process_mark.cc
  HDRS platform/internal/process_mark.h
  COPTS -ffp-contract=off
  LINKOPTS -pthread)
_strake_library(internal_platform_spin_lock
  SRCS platform/internal/spin_lock.cc
  HDRS platform/internal/spin_lock.h
  COPTS -ffp-contract=off)
_strake_library(internal_platform_system
  SRCS platform/internal/system.cc
  HDRS platform/internal/system.h
  COPTS -ffp-contract=off
  NEEDS posix)
_strake_library(dtype
  SRCS platform/dtype.cc
  HDRS platform/dtype.h
  COPTS -ffp-contract=off
  DEPS absl::status absl::statusor absl::strings
  NEEDS abseil)
_strake_library(fingerprint
  SRCS platform/fingerprint.cc
  HDRS platform/fingerprint.h
  COPTS -ffp-contract=off
  PRIVATE_DEPS absl::strings strake_uses::xxhash
  NEEDS abseil xxhash)
_strake_library(observer
  SRCS platform/observer.cc
  HDRS platform/observer.h
  COPTS -ffp-contract=off)
_strake_library(parallel_for
  HDRS platform/parallel_for.h
  DEPS absl::function_ref
  NEEDS abseil)
_strake_library(internal_platform_platform_spec
  HDRS platform/platform_spec.h)
_strake_library(status_macros
  SRCS platform/status_macros.cc
  HDRS platform/status_macros.h
  COPTS -ffp-contract=off
  DEPS absl::status absl::strings absl::cord
  NEEDS abseil)
_strake_library(internal_runtime_kernel_name
  HDRS runtime/internal/kernel_name.h
  DEPS absl::hash absl::int128
  NEEDS abseil)
_strake_library(internal_runtime_quoted
  HDRS runtime/internal/quoted.h
  DEPS absl::strings
  NEEDS abseil)
_strake_library(internal_runtime_registered_kernel
  HDRS runtime/registered_kernel.h)
_strake_library(internal_tensor_copy_simd_targets
  HDRS tensor/internal/copy/simd_targets.h
  DEPS strake_uses::highway
  NEEDS highway)
_strake_library(internal_tensor_forest
  HDRS tensor/internal/forest.h
  DEPS absl::inlined_vector
  NEEDS abseil)
_strake_library(internal_tensor_layout_digits
  HDRS tensor/internal/layout_digits.h
  DEPS absl::inlined_vector
  NEEDS abseil)
_strake_library(copy_indices
  HDRS tensor/copy_indices.h
  DEPS absl::core_headers
  NEEDS abseil)
_strake_library(internal_backends_host_simd
  SRCS backends/host/simd.cc backends/host/simd_lines.cc backends/host/simd_planes.cc backends/host/simd_rows.cc
  HDRS backends/host/simd.h backends/host/vector_math-inl.h
  COPTS -ffp-contract=off "-iquote${PROJECT_SOURCE_DIR}"
  DEPS strake_dtype
  PRIVATE_DEPS strake_internal_tensor_copy_simd_targets strake_uses::highway strake_uses::highway
  NEEDS abseil highway)
_strake_library(internal_platform_description_values
  SRCS platform/internal/description/values.cc
  HDRS platform/internal/description/values.h
  COPTS -ffp-contract=off
  PRIVATE_DEPS strake_internal_platform_printable absl::strings
  NEEDS abseil)
_strake_library(internal_platform_file
  SRCS platform/internal/file.cc
  HDRS platform/internal/file.h
  COPTS -ffp-contract=off
  DEPS strake_internal_platform_byte_size strake_status_macros absl::cleanup absl::function_ref absl::status absl::statusor absl::strings
  NEEDS abseil posix)
_strake_library(internal_platform_usable_cores
  SRCS platform/internal/usable_cores.cc
  HDRS platform/internal/usable_cores.h
  COPTS -ffp-contract=off
  PRIVATE_DEPS strake_internal_platform_checked_math strake_internal_platform_system absl::strings
  NEEDS abseil posix)
_strake_library(compile_options
  SRCS platform/compile_options.cc
  HDRS platform/compile_options.h
  COPTS -ffp-contract=off
  PRIVATE_DEPS strake_fingerprint absl::strings
  NEEDS abseil xxhash)
_strake_library(line_observer
  SRCS platform/line_observer.cc
  HDRS platform/line_observer.h
  COPTS -ffp-contract=off
  DEPS strake_observer absl::core_headers
  PRIVATE_DEPS strake_internal_platform_printable absl::strings absl::str_format
  NEEDS abseil)
_strake_library(number
  SRCS platform/number.cc
  HDRS platform/number.h
  COPTS -ffp-contract=off
  DEPS strake_dtype
  NEEDS abseil)
_strake_library(internal_platform_platform_text
  SRCS platform/platform_text.cc
  HDRS platform/platform_text.h
  COPTS -ffp-contract=off
  PRIVATE_DEPS strake_internal_platform_printable absl::strings
  NEEDS abseil)
_strake_library(internal_runtime_cache_entry
  SRCS runtime/internal/cache_entry.cc
  HDRS runtime/internal/cache_entry.h
  COPTS -ffp-contract=off
  DEPS strake_fingerprint absl::status absl::statusor absl::strings
  NEEDS abseil xxhash)
_strake_library(internal_runtime_kernel_entry
  HDRS runtime/internal/kernel_entry.h
  DEPS strake_internal_runtime_registered_kernel absl::strings
  NEEDS abseil)
_strake_library(internal_tensor_copy_kernel_interface
  HDRS tensor/internal/copy/kernels.h
  DEPS strake_dtype
  NEEDS abseil)
_strake_library(internal_tensor_layout_tag
  SRCS tensor/internal/layout_tag.cc
  HDRS tensor/internal/layout_tag.h
  COPTS -ffp-contract=off
  DEPS strake_dtype strake_status_macros strake_internal_platform_checked_math absl::status absl::statusor absl::strings absl::span
  NEEDS abseil)
_strake_library(internal_tensor_npy_header
  SRCS tensor/internal/npy_header.cc
  HDRS tensor/internal/npy_header.h
  COPTS -ffp-contract=off
  DEPS strake_dtype absl::statusor absl::span
  PRIVATE_DEPS strake_status_macros strake_internal_platform_checked_math absl::status absl::strings
  NEEDS abseil)
_strake_library(copy_nest
  SRCS tensor/copy_nest.cc
  HDRS tensor/copy_nest.h
  COPTS -ffp-contract=off
  DEPS absl::inlined_vector absl::function_ref absl::status absl::statusor absl::span
  PRIVATE_DEPS strake_status_macros strake_internal_platform_checked_math absl::strings
  NEEDS abseil)
_strake_library(quantized_blocks
  SRCS tensor/quantized_blocks.cc
  HDRS tensor/quantized_blocks.h
  COPTS -ffp-contract=off
  DEPS strake_dtype absl::statusor
  PRIVATE_DEPS absl::status absl::strings
  NEEDS abseil)
_strake_library(internal_backends_shared_library
  SRCS backends/internal/shared_library.cc
  HDRS backends/internal/shared_library.h
  COPTS -ffp-contract=off
  LINKOPTS -ldl
  DEPS absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_platform_checked_math strake_internal_platform_file absl::status absl::strings
  NEEDS abseil linux posix)
_strake_library(internal_platform_description_field_value
  SRCS platform/internal/description/field_value.cc
  HDRS platform/internal/description/field_value.h
  COPTS -ffp-contract=off
  DEPS strake_internal_platform_platform_spec
  PRIVATE_DEPS strake_internal_platform_description_values strake_internal_platform_byte_size absl::strings
  NEEDS abseil)
_strake_library(internal_platform_description_folder
  SRCS platform/internal/description/folder.cc
  HDRS platform/internal/description/folder.h
  COPTS -ffp-contract=off
  DEPS absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_platform_file absl::status absl::strings
  NEEDS abseil posix)
_strake_library(internal_platform_description_line
  SRCS platform/internal/description/line.cc
  HDRS platform/internal/description/line.h
  COPTS -ffp-contract=off
  PRIVATE_DEPS strake_internal_platform_description_values absl::strings absl::str_format strake_uses::re2
  NEEDS abseil re2)
_strake_library(internal_platform_description_problem_log
  SRCS platform/internal/description/problem_log.cc
  HDRS platform/internal/description/problem_log.h
  COPTS -ffp-contract=off
  DEPS strake_internal_platform_platform_text
  PRIVATE_DEPS strake_internal_platform_description_values absl::strings
  NEEDS abseil)
_strake_library(host_info
  SRCS platform/host_info.cc
  HDRS platform/host_info.h
  COPTS -ffp-contract=off
  PRIVATE_DEPS strake_internal_platform_usable_cores absl::strings strake_uses::cpuinfo
  NEEDS abseil cpuinfo posix)
_strake_library(thread_pool
  SRCS platform/thread_pool.cc
  HDRS platform/thread_pool.h
  COPTS -ffp-contract=off
  LINKOPTS -pthread
  DEPS strake_parallel_for absl::function_ref
  PRIVATE_DEPS strake_internal_platform_process_mark strake_internal_platform_spin_lock strake_internal_platform_usable_cores
  NEEDS abseil posix)
_strake_library(trace_observer
  SRCS platform/trace_observer.cc
  HDRS platform/trace_observer.h
  COPTS -ffp-contract=off
  DEPS strake_observer absl::status
  PRIVATE_DEPS strake_internal_platform_file absl::strings absl::str_format strake_uses::nlohmann_json
  NEEDS abseil nlohmann_json posix)
_strake_library(internal_runtime_cache_folder
  SRCS runtime/internal/cache_folder.cc
  HDRS runtime/internal/cache_folder.h
  COPTS -ffp-contract=off
  DEPS strake_internal_runtime_cache_entry strake_fingerprint strake_status_macros strake_internal_platform_file strake_internal_platform_system absl::status absl::statusor absl::strings
  NEEDS abseil posix xxhash)
_strake_library(internal_runtime_kernel_index
  SRCS runtime/internal/kernel_index.cc
  HDRS runtime/internal/kernel_index.h
  COPTS -ffp-contract=off
  DEPS strake_internal_runtime_kernel_entry strake_internal_runtime_kernel_name
  NEEDS abseil)
_strake_library(internal_tensor_copy_scalar_moves
  SRCS tensor/internal/copy/scalar_moves.cc
  HDRS tensor/internal/copy/scalar_moves.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_copy_kernel_interface
  NEEDS abseil)
_strake_library(internal_tensor_quant_block_format
  HDRS tensor/internal/quant/block_format.h
  DEPS strake_dtype strake_quantized_blocks
  NEEDS abseil)
_strake_library(internal_tensor_quant_kernel_interface
  HDRS tensor/internal/quant/kernels.h
  DEPS strake_dtype strake_quantized_blocks
  NEEDS abseil)
_strake_library(internal_tensor_quant_parts
  HDRS tensor/internal/quant/parts.h
  DEPS strake_dtype strake_number
  NEEDS abseil)
_strake_library(layout
  SRCS tensor/layout.cc tensor/layout_overlap.cc tensor/layout_serialize.cc tensor/layout_text.cc tensor/layout_views.cc
  HDRS tensor/layout.h
  COPTS -ffp-contract=off
  DEPS strake_dtype absl::core_headers absl::inlined_vector absl::statusor absl::span
  PRIVATE_DEPS strake_fingerprint strake_status_macros strake_internal_platform_checked_math strake_internal_tensor_layout_digits strake_internal_tensor_layout_tag absl::status absl::strings
  NEEDS abseil xxhash)
_strake_library(memory_space
  SRCS tensor/memory_space.cc
  HDRS tensor/access.h tensor/memory_space.h
  COPTS -ffp-contract=off
  DEPS strake_copy_nest absl::any_invocable absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_platform_system absl::strings
  NEEDS abseil posix)
_strake_library(internal_backends_onednn_format
  SRCS backends/onednn/format.cc
  HDRS backends/onednn/format.h
  COPTS -ffp-contract=off -fexceptions
  DEPS strake_layout strake_uses::onednn
  PRIVATE_DEPS strake_dtype absl::strings
  NEEDS abseil onednn xxhash)
_strake_library(internal_platform_description_schema
  SRCS platform/internal/description/schema.cc
  HDRS platform/internal/description/schema.h
  COPTS -ffp-contract=off
  DEPS strake_internal_platform_description_field_value strake_compile_options strake_internal_platform_platform_spec
  PRIVATE_DEPS absl::strings
  NEEDS abseil xxhash)
_strake_library(internal_runtime_kernel_table
  SRCS runtime/internal/kernel_table.cc
  HDRS runtime/internal/kernel_table.h
  COPTS -ffp-contract=off
  DEPS strake_internal_runtime_kernel_entry strake_internal_runtime_kernel_index strake_internal_platform_spin_lock strake_internal_platform_system strake_internal_runtime_registered_kernel absl::function_ref absl::status absl::statusor absl::strings
  PRIVATE_DEPS strake_status_macros absl::cleanup
  NEEDS abseil posix)
_strake_library(kernel_cache
  SRCS runtime/kernel_cache.cc
  HDRS runtime/kernel_cache.h
  COPTS -ffp-contract=off
  DEPS absl::function_ref absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_platform_file strake_internal_runtime_cache_entry strake_internal_runtime_cache_folder absl::strings
  NEEDS abseil posix xxhash)
_strake_library(internal_tensor_copy_nest
  SRCS tensor/internal/copy/nest.cc
  HDRS tensor/internal/copy/nest.h
  COPTS -ffp-contract=off
  DEPS strake_layout absl::inlined_vector absl::function_ref absl::span
  PRIVATE_DEPS strake_internal_platform_checked_math
  NEEDS abseil xxhash)
_strake_library(internal_tensor_copy_vectors
  HDRS tensor/internal/copy/block_writer-inl.h tensor/internal/copy/channel_kernels-inl.h tensor/internal/copy/narrowing_kernels-inl.h tensor/internal/copy/nibble_kernels-inl.h tensor/internal/copy/pixel_group-inl.h tensor/internal/copy/ragged_kernels-inl.h tensor/internal/copy/rotation_kernels-inl.h tensor/internal/copy/run_kernels-inl.h tensor/internal/copy/shuffle_kernels-inl.h tensor/internal/copy/sweep_kernels-inl.h tensor/internal/copy/sweeper-inl.h tensor/internal/copy/table_kernels-inl.h tensor/internal/copy/transpose_block-inl.h tensor/internal/copy/transpose_kernels-inl.h tensor/internal/copy/vector_memory-inl.h tensor/internal/copy/vector_numbers-inl.h tensor/internal/copy/wide_kernels-inl.h
  DEPS strake_internal_tensor_copy_kernel_interface strake_internal_tensor_copy_scalar_moves strake_internal_tensor_copy_simd_targets strake_dtype strake_uses::highway
  NEEDS abseil highway)
_strake_library(internal_tensor_block_heap
  SRCS tensor/internal/block_heap.cc
  HDRS tensor/internal/block_heap.h
  COPTS -ffp-contract=off
  DEPS strake_memory_space
  NEEDS abseil posix)
_strake_library(internal_tensor_cached_memory
  SRCS tensor/internal/cached_memory.cc
  HDRS tensor/internal/cached_memory.h
  COPTS -ffp-contract=off
  DEPS strake_memory_space
  NEEDS abseil posix)
_strake_library(internal_tensor_layout_digest
  HDRS tensor/internal/layout_digest.h
  DEPS strake_dtype strake_layout
  NEEDS abseil xxhash)
_strake_library(internal_tensor_planned_transfer
  SRCS tensor/internal/planned_transfer.cc
  HDRS tensor/internal/planned_transfer.h
  COPTS -ffp-contract=off
  DEPS strake_copy_nest strake_memory_space absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros absl::span
  NEEDS abseil posix)
_strake_library(internal_tensor_range_set
  SRCS tensor/internal/range_set.cc
  HDRS tensor/internal/range_set.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_forest strake_memory_space
  PRIVATE_DEPS absl::strings
  NEEDS abseil posix)
_strake_library(internal_tensor_stripes
  HDRS tensor/internal/stripes.h
  DEPS strake_internal_tensor_layout_digits strake_dtype strake_layout strake_memory_space
  NEEDS abseil posix xxhash)
_strake_library(observed_memory
  SRCS tensor/observed_memory.cc
  HDRS tensor/observed_memory.h
  COPTS -ffp-contract=off
  DEPS strake_memory_space strake_observer
  PRIVATE_DEPS absl::status absl::statusor
  NEEDS abseil posix)
_strake_library(quantized_layout
  SRCS tensor/quantized_layout.cc
  HDRS tensor/quantized_layout.h
  COPTS -ffp-contract=off
  DEPS strake_layout strake_quantized_blocks absl::status absl::span
  PRIVATE_DEPS strake_dtype strake_internal_platform_checked_math strake_internal_tensor_quant_parts absl::strings
  NEEDS abseil xxhash)
_strake_library(tensor_file_info
  HDRS tensor/tensor_file_info.h
  DEPS strake_layout strake_quantized_blocks strake_dtype
  NEEDS abseil xxhash)
_strake_library(memory_desc
  SRCS backends/onednn/memory_desc.cc
  HDRS backends/onednn/memory_desc.h
  COPTS -ffp-contract=off -fexceptions
  DEPS strake_layout absl::statusor strake_uses::onednn
  PRIVATE_DEPS strake_internal_backends_onednn_format strake_dtype strake_status_macros absl::status absl::strings
  NEEDS abseil onednn xxhash)
_strake_library(internal_platform_description_type_names
  SRCS platform/internal/description/type_names.cc
  HDRS platform/internal/description/type_names.h
  COPTS -ffp-contract=off
  DEPS strake_dtype
  PRIVATE_DEPS strake_internal_platform_description_schema absl::statusor absl::strings
  NEEDS abseil xxhash)
_strake_library(internal_runtime_pending_loads
  SRCS runtime/internal/pending_loads.cc
  HDRS runtime/internal/pending_loads.h
  COPTS -ffp-contract=off
  DEPS strake_internal_runtime_kernel_entry strake_internal_runtime_kernel_table absl::cleanup absl::function_ref absl::status absl::statusor absl::strings
  NEEDS abseil posix)
_strake_library(internal_tensor_copy_simd_kernels
  SRCS tensor/internal/copy/move_kernels.cc tensor/internal/copy/number_kernels.cc tensor/internal/copy/kernels.cc
  COPTS -ffp-contract=off "-iquote${PROJECT_SOURCE_DIR}"
  DEPS strake_internal_tensor_copy_kernel_interface
  PRIVATE_DEPS strake_internal_tensor_copy_simd_targets strake_internal_tensor_copy_vectors strake_dtype strake_uses::highway
  NEEDS abseil highway)
_strake_library(internal_tensor_quant_vectors
  HDRS tensor/internal/quant/block_encoders-inl.h tensor/internal/quant/decoded_output-inl.h tensor/internal/quant/nibble_decoder-inl.h tensor/internal/quant/range_kernels-inl.h tensor/internal/quant/unpack_kernels-inl.h tensor/internal/quant/vector_groups-inl.h
  DEPS strake_internal_tensor_quant_block_format strake_internal_tensor_quant_kernel_interface strake_dtype strake_number strake_quantized_blocks strake_internal_tensor_copy_kernel_interface strake_internal_tensor_copy_simd_targets strake_internal_tensor_copy_vectors strake_uses::highway
  NEEDS abseil highway)
_strake_library(internal_tensor_weights_headers
  SRCS tensor/internal/weights/gguf.cc tensor/internal/weights/header.cc tensor/internal/weights/json.cc tensor/internal/weights/model.cc tensor/internal/weights/safetensors.cc
  HDRS tensor/internal/weights/gguf.h tensor/internal/weights/header.h tensor/internal/weights/json.h tensor/internal/weights/model.h tensor/internal/weights/safetensors.h
  COPTS -ffp-contract=off
  DEPS strake_internal_platform_file strake_layout strake_tensor_file_info absl::function_ref absl::status absl::statusor
  PRIVATE_DEPS strake_dtype strake_status_macros strake_internal_platform_checked_math strake_internal_platform_printable strake_quantized_blocks absl::strings strake_uses::nlohmann_json
  NEEDS abseil nlohmann_json posix xxhash)
_strake_library(internal_tensor_live_accesses
  SRCS tensor/internal/live_accesses.cc
  HDRS tensor/internal/live_accesses.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_forest strake_memory_space absl::status
  PRIVATE_DEPS strake_internal_tensor_range_set absl::strings
  NEEDS abseil posix)
_strake_library(copy_nest_plan
  SRCS tensor/copy_nest_plan.cc
  HDRS tensor/copy_nest_plan.h
  COPTS -ffp-contract=off
  DEPS strake_copy_nest strake_layout absl::statusor
  PRIVATE_DEPS strake_dtype strake_internal_tensor_copy_nest absl::status absl::strings
  NEEDS abseil xxhash)
_strake_library(layout_manager
  SRCS tensor/layout_manager.cc
  HDRS tensor/layout_manager.h
  COPTS -ffp-contract=off
  DEPS strake_layout absl::status absl::statusor absl::strings
  PRIVATE_DEPS strake_internal_tensor_layout_digest
  NEEDS abseil xxhash)
_strake_library(quantized_formats
  SRCS tensor/quantized_formats.cc
  HDRS tensor/quantized_formats.h
  COPTS -ffp-contract=off
  DEPS strake_quantized_blocks strake_quantized_layout strake_dtype absl::statusor absl::span
  PRIVATE_DEPS strake_layout strake_status_macros strake_internal_platform_checked_math absl::status absl::strings
  NEEDS abseil xxhash)
_strake_library(internal_platform_description_entry_table
  SRCS platform/internal/description/entry_table.cc
  HDRS platform/internal/description/entry_table.h
  COPTS -ffp-contract=off
  DEPS strake_internal_platform_description_schema strake_internal_platform_platform_text absl::hash
  PRIVATE_DEPS strake_internal_platform_description_type_names strake_dtype strake_fingerprint absl::strings
  NEEDS abseil xxhash)
_strake_library(kernel_registry
  SRCS runtime/kernel_registry.cc runtime/kernel_scope.cc
  HDRS runtime/kernel_registry.h
  COPTS -ffp-contract=off
  DEPS strake_internal_runtime_registered_kernel absl::function_ref absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_runtime_kernel_entry strake_internal_runtime_kernel_index strake_internal_runtime_kernel_table strake_internal_runtime_pending_loads absl::cleanup absl::strings
  NEEDS abseil posix)
_strake_library(internal_tensor_copy_program
  SRCS tensor/internal/copy/converter.cc tensor/internal/copy/moves.cc tensor/internal/copy/pass.cc tensor/internal/copy/program.cc tensor/internal/copy/route.cc tensor/internal/copy/stages.cc tensor/internal/copy/tiling.cc
  HDRS tensor/internal/copy/converter.h tensor/internal/copy/moves.h tensor/internal/copy/pass.h tensor/internal/copy/program.h tensor/internal/copy/route.h tensor/internal/copy/stages.h tensor/internal/copy/tiling.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_copy_kernel_interface strake_internal_tensor_copy_nest strake_internal_tensor_copy_simd_kernels strake_dtype strake_parallel_for strake_layout absl::core_headers absl::inlined_vector
  PRIVATE_DEPS strake_internal_tensor_copy_scalar_moves strake_number absl::strings
  NEEDS abseil highway xxhash)
_strake_library(internal_tensor_quant_simd_kernels
  SRCS tensor/internal/quant/decode_kernels.cc tensor/internal/quant/encode_kernels.cc tensor/internal/quant/kernels.cc
  COPTS -ffp-contract=off "-iquote${PROJECT_SOURCE_DIR}"
  DEPS strake_internal_tensor_quant_kernel_interface
  PRIVATE_DEPS strake_internal_tensor_quant_block_format strake_internal_tensor_quant_vectors strake_dtype strake_quantized_blocks strake_internal_tensor_copy_kernel_interface strake_internal_tensor_copy_simd_kernels strake_internal_tensor_copy_simd_targets strake_uses::highway
  NEEDS abseil highway)
_strake_library(internal_tensor_coherence_tracker
  SRCS tensor/internal/coherence_tracker.cc
  HDRS tensor/internal/coherence_tracker.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_live_accesses strake_internal_tensor_range_set strake_memory_space absl::status
  PRIVATE_DEPS strake_status_macros absl::strings
  NEEDS abseil posix)
_strake_library(internal_platform_description_parser
  SRCS platform/internal/description/parser.cc
  HDRS platform/internal/description/parser.h
  COPTS -ffp-contract=off
  DEPS strake_internal_platform_description_entry_table strake_internal_platform_description_problem_log strake_internal_platform_platform_spec strake_internal_platform_platform_text
  PRIVATE_DEPS strake_internal_platform_description_field_value strake_internal_platform_description_line strake_internal_platform_description_schema strake_internal_platform_description_values strake_fingerprint absl::strings
  NEEDS abseil re2 xxhash)
_strake_library(internal_platform_description_slips
  SRCS platform/internal/description/slips.cc
  HDRS platform/internal/description/slips.h
  COPTS -ffp-contract=off
  DEPS strake_internal_platform_description_entry_table strake_internal_platform_description_problem_log
  PRIVATE_DEPS strake_internal_platform_description_near_names strake_internal_platform_description_schema strake_internal_platform_description_type_names strake_internal_platform_description_values strake_internal_platform_platform_text absl::strings
  NEEDS abseil xxhash)
_strake_library(internal_tensor_allocation
  SRCS tensor/internal/allocation.cc
  HDRS tensor/internal/allocation.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_coherence_tracker strake_internal_tensor_live_accesses strake_status_macros strake_internal_platform_spin_lock strake_memory_space absl::status absl::statusor
  PRIVATE_DEPS strake_internal_tensor_range_set absl::strings
  NEEDS abseil posix)
_strake_library(copy_plan
  SRCS tensor/copy_plan.cc
  HDRS tensor/copy_plan.h
  COPTS -ffp-contract=off
  DEPS strake_layout strake_parallel_for absl::status absl::statusor
  PRIVATE_DEPS strake_dtype strake_number strake_status_macros strake_internal_tensor_copy_kernel_interface strake_internal_tensor_copy_nest strake_internal_tensor_copy_program absl::strings
  NEEDS abseil highway xxhash)
_strake_library(platform_info
  SRCS platform/platform_info.cc platform/platform_info_queries.cc
  HDRS platform/platform_info.h
  COPTS -ffp-contract=off
  DEPS strake_compile_options strake_dtype strake_internal_platform_platform_spec strake_internal_platform_platform_text absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_platform_byte_size strake_internal_platform_file strake_internal_platform_description_entry_table strake_internal_platform_description_parser strake_internal_platform_description_problem_log strake_internal_platform_description_schema strake_internal_platform_description_slips strake_internal_platform_description_type_names strake_internal_platform_description_values absl::status absl::strings
  NEEDS abseil posix re2 xxhash)
_strake_library(internal_tensor_slices
  SRCS tensor/internal/slices.cc
  HDRS tensor/internal/slices.h
  COPTS -ffp-contract=off
  DEPS strake_parallel_for strake_copy_indices strake_copy_plan strake_layout absl::inlined_vector absl::function_ref absl::status absl::statusor absl::span
  PRIVATE_DEPS strake_dtype strake_status_macros strake_internal_platform_checked_math absl::strings
  NEEDS abseil highway xxhash)
_strake_library(internal_tensor_image_options
  HDRS tensor/image_options.h
  DEPS strake_copy_plan
  NEEDS abseil highway xxhash)
_strake_library(memory
  SRCS tensor/buffer.cc tensor/buffer_access.cc tensor/buffer_creation.cc tensor/memory_pool.cc
  HDRS tensor/buffer.h tensor/buffer_access.h tensor/memory.h tensor/memory_pool.h
  COPTS -ffp-contract=off -fno-tree-slp-vectorize
  DEPS strake_memory_space absl::core_headers absl::any_invocable absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_platform_checked_math strake_internal_platform_spin_lock strake_internal_platform_system strake_internal_tensor_allocation strake_internal_tensor_block_heap strake_internal_tensor_live_accesses absl::core_headers absl::cleanup absl::function_ref absl::strings
  NEEDS abseil posix)
_strake_library(internal_tensor_quantized_copy_options
  HDRS tensor/quantized_copy_options.h
  DEPS strake_copy_plan
  NEEDS abseil highway xxhash)
_strake_library(sim_memory
  SRCS tensor/sim_memory.cc
  HDRS tensor/sim_memory.h
  COPTS -ffp-contract=off
  DEPS strake_memory_space absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_tensor_allocation strake_internal_tensor_cached_memory absl::strings
  NEEDS abseil posix)
_strake_library(backend_options
  SRCS backends/backend_options.cc
  HDRS backends/backend_options.h
  COPTS -ffp-contract=off
  DEPS strake_observer strake_platform_info absl::statusor
  PRIVATE_DEPS strake_fingerprint strake_status_macros absl::status absl::strings
  NEEDS abseil posix re2 xxhash)
_strake_library(platform_catalog
  SRCS platform/platform_catalog.cc
  HDRS platform/platform_catalog.h
  COPTS -ffp-contract=off
  DEPS strake_compile_options strake_platform_info absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_platform_file strake_internal_platform_description_folder strake_internal_platform_description_near_names strake_internal_platform_description_values absl::strings
  NEEDS abseil posix re2 xxhash)
_strake_library(internal_tensor_image_frame
  SRCS tensor/internal/image/frame.cc
  HDRS tensor/internal/image/frame.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_image_options absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_platform_checked_math absl::strings
  NEEDS abseil highway xxhash)
_strake_library(internal_tensor_quant_pipeline
  SRCS tensor/internal/quant/grid.cc tensor/internal/quant/part_tiles.cc tensor/internal/quant/pipeline.cc tensor/internal/quant/side.cc tensor/internal/quant/stages.cc tensor/internal/quant/tile_groups.cc
  HDRS tensor/internal/quant/grid.h tensor/internal/quant/part_tiles.h tensor/internal/quant/pipeline.h tensor/internal/quant/side.h tensor/internal/quant/stages.h tensor/internal/quant/tile_groups.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_quant_kernel_interface strake_internal_tensor_quant_parts strake_internal_tensor_quant_simd_kernels strake_dtype strake_parallel_for strake_copy_plan strake_layout strake_internal_tensor_quantized_copy_options strake_quantized_layout absl::inlined_vector absl::statusor absl::span
  PRIVATE_DEPS strake_internal_tensor_quant_block_format strake_number strake_status_macros strake_internal_platform_checked_math strake_internal_tensor_copy_kernel_interface absl::function_ref absl::status absl::strings
  NEEDS abseil highway xxhash)
_strake_library(internal_tensor_quant_repack
  SRCS tensor/internal/quant/repack.cc
  HDRS tensor/internal/quant/repack.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_quant_parts strake_parallel_for strake_copy_plan strake_internal_tensor_quantized_copy_options strake_quantized_layout absl::status absl::statusor
  PRIVATE_DEPS strake_internal_tensor_quant_block_format strake_dtype strake_status_macros strake_layout strake_quantized_blocks absl::inlined_vector absl::strings
  NEEDS abseil highway xxhash)
_strake_library(internal_tensor_weights_mapped_file
  SRCS tensor/internal/weights/mapped_file.cc
  HDRS tensor/internal/weights/mapped_file.h
  COPTS -ffp-contract=off
  DEPS strake_internal_platform_file strake_memory absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_platform_checked_math absl::status absl::strings
  NEEDS abseil posix)
_strake_library(internal_tensor_npy_array
  SRCS tensor/internal/npy_array.cc
  HDRS tensor/internal/npy_array.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_npy_header strake_internal_platform_file strake_memory absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_platform_checked_math absl::strings
  NEEDS abseil posix)
_strake_library(fd_memory
  SRCS tensor/fd_memory.cc
  HDRS tensor/fd_memory.h
  COPTS -ffp-contract=off
  DEPS strake_memory absl::statusor
  PRIVATE_DEPS strake_status_macros absl::cleanup absl::status absl::strings
  NEEDS abseil linux posix)
_strake_library(indexed_copy_plan
  SRCS tensor/indexed_copy_plan.cc
  HDRS tensor/indexed_copy_plan.h
  COPTS -ffp-contract=off
  DEPS strake_copy_indices strake_copy_plan strake_layout strake_parallel_for absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_tensor_slices
  NEEDS abseil highway xxhash)
_strake_library(tensor
  SRCS tensor/tensor.cc
  HDRS tensor/elements.h tensor/tensor.h
  COPTS -ffp-contract=off
  DEPS strake_layout strake_memory strake_dtype absl::core_headers absl::status absl::statusor absl::span
  PRIVATE_DEPS strake_status_macros strake_internal_platform_checked_math strake_internal_tensor_layout_digits strake_internal_tensor_stripes absl::inlined_vector absl::strings
  NEEDS abseil posix xxhash)
_strake_library(internal_backends_ops_table
  SRCS backends/ops/copies.cc backends/ops/elementwise.cc backends/ops/normalizations.cc backends/ops/op.cc backends/ops/op_set.cc backends/ops/primitives.cc backends/ops/products.cc backends/ops/reductions.cc backends/ops/reference.cc backends/ops/resize.cc backends/ops/schema.cc backends/ops/views.cc backends/ops/window_geometry.cc backends/ops/windows.cc
  HDRS backends/op.h backends/op_geometry.h backends/reference.h backends/ops/node_planner.h backends/ops/op_set.h backends/ops/schema.h backends/ops/standard.h
  COPTS -ffp-contract=off
  DEPS strake_dtype strake_number strake_status_macros strake_internal_platform_printable strake_tensor strake_layout absl::function_ref absl::status absl::statusor absl::strings absl::span
  PRIVATE_DEPS strake_fingerprint strake_internal_platform_checked_math absl::algorithm_container
  NEEDS abseil posix xxhash)
_strake_library(internal_tensor_image_kernels
  SRCS tensor/internal/image/row_kernels.cc
  HDRS tensor/internal/image/area_kernel-inl.h tensor/internal/image/kernels.h tensor/internal/image/sampling.h tensor/internal/image/vectors-inl.h
  COPTS -ffp-contract=off "-iquote${PROJECT_SOURCE_DIR}"
  DEPS strake_internal_tensor_image_frame
  PRIVATE_DEPS strake_internal_tensor_copy_kernel_interface strake_internal_tensor_copy_simd_kernels strake_internal_tensor_copy_simd_targets strake_uses::highway
  NEEDS abseil highway xxhash)
_strake_library(internal_tensor_copy_access
  SRCS tensor/internal/copy_access.cc
  HDRS tensor/internal/copy_access.h
  COPTS -ffp-contract=off
  DEPS strake_tensor strake_copy_plan strake_layout strake_memory absl::status absl::statusor
  PRIVATE_DEPS strake_internal_tensor_stripes strake_dtype strake_status_macros strake_internal_platform_checked_math absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(dlpack
  SRCS tensor/dlpack.cc
  HDRS tensor/dlpack.h
  COPTS -ffp-contract=off
  DEPS strake_tensor absl::statusor strake_uses::dlpack
  PRIVATE_DEPS strake_layout strake_memory strake_dtype strake_status_macros strake_internal_platform_checked_math absl::status absl::strings absl::span
  NEEDS abseil dlpack posix xxhash)
_strake_library(quantized_copy_plan
  SRCS tensor/quantized_copy_plan.cc
  HDRS tensor/quantized_copy_plan.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_quantized_copy_options strake_quantized_layout strake_parallel_for absl::status absl::statusor
  PRIVATE_DEPS strake_copy_plan strake_layout strake_quantized_blocks strake_dtype strake_status_macros strake_internal_tensor_quant_kernel_interface strake_internal_tensor_quant_parts strake_internal_tensor_quant_pipeline strake_internal_tensor_quant_repack absl::strings
  NEEDS abseil highway xxhash)
_strake_library(op
  HDRS backends/op.h backends/op_geometry.h
  DEPS strake_internal_backends_ops_table strake_dtype absl::status absl::statusor absl::span
  NEEDS abseil posix xxhash)
_strake_library(internal_tensor_image_program
  SRCS tensor/internal/image/column_filter.cc tensor/internal/image/program.cc tensor/internal/image/recipe.cc tensor/internal/image/strip.cc tensor/internal/image/tiles.cc
  HDRS tensor/internal/image/column_filter.h tensor/internal/image/program.h tensor/internal/image/recipe.h tensor/internal/image/strip.h tensor/internal/image/tiles.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_image_frame strake_internal_tensor_image_kernels strake_parallel_for strake_copy_plan strake_internal_tensor_image_options strake_layout absl::statusor
  PRIVATE_DEPS strake_dtype strake_status_macros strake_internal_platform_checked_math strake_internal_tensor_layout_digits absl::status absl::strings
  NEEDS abseil highway xxhash)
_strake_library(internal_tensor_quantized_slices
  SRCS tensor/internal/quantized_slices.cc
  HDRS tensor/internal/quantized_slices.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_slices strake_copy_indices strake_layout strake_quantized_copy_plan strake_quantized_layout strake_internal_tensor_quant_parts absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros absl::strings
  NEEDS abseil highway xxhash)
_strake_library(internal_tensor_sliced_tensor
  SRCS tensor/internal/sliced_tensor.cc
  HDRS tensor/internal/sliced_tensor.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_copy_access strake_internal_tensor_slices strake_tensor strake_memory absl::status absl::statusor
  NEEDS abseil highway posix xxhash)
_strake_library(internal_tensor_tile
  SRCS tensor/internal/tile.cc
  HDRS tensor/internal/tile.h
  COPTS -ffp-contract=off
  DEPS strake_tensor strake_copy_nest strake_layout strake_memory absl::inlined_vector absl::statusor
  PRIVATE_DEPS strake_internal_tensor_copy_access strake_dtype strake_internal_platform_checked_math absl::status
  NEEDS abseil highway posix xxhash)
_strake_library(ops
  HDRS backends/ops/node_planner.h backends/ops/op_set.h backends/ops/schema.h
  DEPS strake_internal_backends_ops_table strake_op strake_dtype strake_number strake_tensor strake_layout absl::function_ref absl::status absl::statusor absl::span
  NEEDS abseil posix xxhash)
_strake_library(reference
  HDRS backends/reference.h
  DEPS strake_op strake_internal_backends_ops_table strake_layout absl::status absl::statusor absl::span
  NEEDS abseil posix xxhash)
_strake_library(subgraph
  SRCS backends/subgraph.cc
  HDRS backends/subgraph.h
  COPTS -ffp-contract=off
  DEPS strake_op strake_layout absl::statusor
  PRIVATE_DEPS strake_fingerprint strake_status_macros absl::status absl::strings
  NEEDS abseil posix xxhash)
_strake_library(internal_tensor_staged_tiling
  SRCS tensor/internal/staged_tiling.cc
  HDRS tensor/internal/staged_tiling.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_tile strake_tensor strake_layout strake_memory
  PRIVATE_DEPS strake_internal_tensor_copy_access strake_internal_tensor_layout_digits strake_internal_tensor_planned_transfer strake_internal_platform_checked_math
  NEEDS abseil highway posix xxhash)
_strake_library(image_plan
  SRCS tensor/image_plan.cc
  HDRS tensor/image_plan.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_image_options strake_layout strake_parallel_for absl::status absl::statusor absl::span
  PRIVATE_DEPS strake_status_macros strake_internal_tensor_image_frame strake_internal_tensor_image_program absl::strings
  NEEDS abseil highway xxhash)
_strake_library(indexed_quantized_copy_plan
  SRCS tensor/indexed_quantized_copy_plan.cc
  HDRS tensor/indexed_quantized_copy_plan.h
  COPTS -ffp-contract=off
  DEPS strake_copy_indices strake_quantized_copy_plan strake_quantized_layout strake_parallel_for absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_tensor_quantized_slices strake_internal_tensor_slices strake_internal_tensor_quant_parts absl::strings
  NEEDS abseil highway xxhash)
_strake_library(graph
  SRCS runtime/graph.cc
  HDRS runtime/graph.h
  COPTS -ffp-contract=off
  DEPS strake_op strake_dtype strake_tensor absl::status absl::statusor
  PRIVATE_DEPS strake_ops strake_status_macros strake_internal_runtime_quoted strake_memory absl::algorithm_container absl::hash absl::strings
  NEEDS abseil posix xxhash)
_strake_library(internal_tensor_staged_copy
  SRCS tensor/internal/staged_copy.cc
  HDRS tensor/internal/staged_copy.h
  COPTS -ffp-contract=off
  DEPS strake_parallel_for strake_tensor strake_copy_plan absl::status absl::statusor
  PRIVATE_DEPS strake_internal_tensor_copy_access strake_internal_tensor_planned_transfer strake_internal_tensor_staged_tiling strake_internal_tensor_tile strake_status_macros strake_internal_platform_checked_math strake_layout strake_memory
  NEEDS abseil highway posix xxhash)
_strake_library(internal_runtime_onnx_translator
  SRCS runtime/onnx/external_data.cc runtime/onnx/messages.cc runtime/onnx/translator.cc
  HDRS runtime/onnx/external_data.h runtime/onnx/messages.h runtime/onnx/translator.h
  COPTS -ffp-contract=off -fexceptions
  DEPS strake_op strake_ops strake_dtype strake_graph strake_tensor strake_layout strake_memory absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_platform_file strake_internal_runtime_quoted absl::algorithm_container absl::function_ref absl::hash absl::strings absl::span strake_uses::protozero
  NEEDS abseil posix protozero xxhash)
_strake_library(internal_tensor_device_copy
  SRCS tensor/internal/device_copy.cc
  HDRS tensor/internal/device_copy.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_copy_access strake_internal_tensor_planned_transfer strake_internal_tensor_staged_copy strake_tensor strake_copy_plan absl::status absl::statusor
  PRIVATE_DEPS strake_number strake_status_macros strake_copy_nest strake_copy_nest_plan strake_layout strake_memory
  NEEDS abseil highway posix xxhash)
_strake_library(importer
  SRCS runtime/onnx/importer.cc
  HDRS runtime/onnx/importer.h
  COPTS -ffp-contract=off -fexceptions
  DEPS strake_graph strake_tensor absl::statusor
  PRIVATE_DEPS strake_internal_runtime_onnx_translator strake_ops strake_status_macros strake_internal_platform_byte_size strake_internal_platform_file absl::algorithm_container absl::status absl::strings strake_uses::protozero
  NEEDS abseil posix protozero xxhash)
_strake_library(copy
  SRCS tensor/copy.cc
  HDRS tensor/copy.h
  COPTS -ffp-contract=off
  DEPS strake_copy_plan strake_tensor strake_observer strake_parallel_for absl::status
  PRIVATE_DEPS strake_memory strake_status_macros strake_internal_tensor_copy_access strake_internal_tensor_device_copy absl::statusor absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(device
  SRCS backends/declaring_queue.cc backends/device.cc backends/kernel.cc backends/queue.cc backends/queue_copy.cc
  HDRS backends/argument.h backends/device.h backends/kernel.h backends/queue.h
  COPTS -ffp-contract=off
  DEPS strake_op strake_subgraph strake_dtype strake_observer strake_tensor strake_copy_plan strake_layout strake_memory absl::core_headers absl::status absl::statusor absl::time absl::span
  PRIVATE_DEPS strake_reference strake_ops strake_number strake_status_macros strake_copy absl::algorithm_container absl::cleanup absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(internal_tensor_kept_copy
  SRCS tensor/internal/kept_copy.cc
  HDRS tensor/internal/kept_copy.h
  COPTS -ffp-contract=off
  DEPS strake_tensor strake_copy strake_copy_plan strake_layout absl::status
  PRIVATE_DEPS strake_internal_tensor_copy_access strake_status_macros strake_memory
  NEEDS abseil highway posix xxhash)
_strake_library(internal_tensor_mover
  SRCS tensor/internal/mover.cc
  HDRS tensor/internal/mover.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_slices strake_observer strake_tensor strake_copy strake_copy_indices strake_copy_plan absl::status absl::statusor
  PRIVATE_DEPS strake_internal_tensor_copy_access strake_internal_tensor_device_copy strake_internal_tensor_sliced_tensor strake_parallel_for strake_status_macros strake_layout strake_memory
  NEEDS abseil highway posix xxhash)
_strake_library(internal_tensor_npy_tensor
  SRCS tensor/internal/npy_tensor.cc
  HDRS tensor/internal/npy_tensor.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_npy_array strake_internal_tensor_npy_header strake_dtype strake_tensor strake_layout strake_memory absl::statusor absl::span
  PRIVATE_DEPS strake_status_macros strake_internal_platform_checked_math strake_copy absl::status absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(image_copy
  SRCS tensor/image_copy.cc
  HDRS tensor/image_copy.h
  COPTS -ffp-contract=off
  DEPS strake_copy strake_image_plan strake_memory strake_tensor absl::status absl::span
  PRIVATE_DEPS strake_copy_plan strake_layout strake_dtype strake_observer strake_status_macros strake_internal_platform_checked_math strake_internal_tensor_copy_access strake_internal_tensor_layout_digits strake_internal_tensor_image_frame strake_internal_tensor_image_program absl::statusor absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(quantized_tensor
  SRCS tensor/quantized_tensor.cc tensor/quantized_tensor_copy.cc
  HDRS tensor/quantized_tensor.h
  COPTS -ffp-contract=off
  DEPS strake_copy strake_layout strake_memory strake_quantized_copy_plan strake_quantized_layout strake_tensor absl::status absl::statusor
  PRIVATE_DEPS strake_quantized_blocks strake_dtype strake_observer strake_status_macros strake_internal_platform_checked_math strake_internal_tensor_copy_access strake_internal_tensor_layout_digits strake_internal_tensor_quant_parts absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(internal_backends_adapter_abi_values
  SRCS backends/internal/adapter/abi_subgraph.cc backends/internal/adapter/abi_values.cc backends/internal/adapter/plugin_table.cc
  HDRS backends/internal/adapter/abi_subgraph.h backends/internal/adapter/abi_values.h backends/internal/adapter/plugin_table.h
  COPTS -ffp-contract=off
  DEPS strake_device strake_op strake_plugin_abi strake_subgraph strake_dtype strake_copy_nest strake_layout absl::status absl::statusor absl::strings
  PRIVATE_DEPS strake_status_macros absl::overload absl::span
  NEEDS abseil highway posix xxhash)
_strake_library(partition
  SRCS backends/partition.cc
  HDRS backends/partition.h
  COPTS -ffp-contract=off
  DEPS strake_device strake_subgraph absl::core_headers absl::status absl::statusor absl::span
  PRIVATE_DEPS strake_op strake_fingerprint strake_status_macros absl::algorithm_container
  NEEDS abseil highway posix xxhash)
_strake_library(internal_tensor_quantized_mover
  SRCS tensor/internal/quantized_mover.cc
  HDRS tensor/internal/quantized_mover.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_mover strake_internal_tensor_slices strake_copy strake_quantized_copy_plan strake_quantized_tensor absl::statusor
  PRIVATE_DEPS strake_internal_tensor_copy_access strake_internal_tensor_quantized_slices strake_internal_tensor_sliced_tensor strake_parallel_for strake_status_macros strake_tensor strake_copy_indices strake_layout strake_memory strake_quantized_layout strake_internal_tensor_quant_parts absl::status absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(npy
  SRCS tensor/npy.cc
  HDRS tensor/npy.h
  COPTS -ffp-contract=off
  DEPS strake_tensor strake_dtype absl::status absl::statusor
  PRIVATE_DEPS strake_layout strake_memory strake_status_macros strake_internal_tensor_npy_array strake_internal_tensor_npy_header strake_internal_tensor_npy_tensor absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(tensor_file
  SRCS tensor/tensor_file.cc tensor/tensor_file_writer.cc
  HDRS tensor/tensor_file.h
  COPTS -ffp-contract=off
  DEPS strake_layout strake_memory strake_quantized_tensor strake_tensor strake_tensor_file_info strake_dtype absl::core_headers absl::function_ref absl::status absl::statusor
  PRIVATE_DEPS strake_quantized_formats strake_quantized_layout strake_status_macros strake_internal_platform_file strake_internal_tensor_npy_tensor strake_internal_tensor_weights_headers strake_internal_tensor_weights_mapped_file absl::strings
  NEEDS abseil highway nlohmann_json posix xxhash)
_strake_library(internal_backends_adapter_adapter
  SRCS backends/internal/adapter/engine.cc backends/internal/adapter/launcher.cc backends/internal/adapter/layout_choice.cc backends/internal/adapter/pinned_memory.cc backends/internal/adapter/plugin_device.cc backends/internal/adapter/plugin_error.cc backends/internal/adapter/plugin_instance.cc backends/internal/adapter/plugin_memory.cc backends/internal/adapter/plugin_queue.cc backends/internal/adapter/plugin_schemas.cc backends/internal/adapter/queued_copy.cc backends/internal/adapter/timeline.cc
  HDRS backends/internal/adapter/engine.h backends/internal/adapter/launcher.h backends/internal/adapter/plugin_device.h backends/internal/adapter/plugin_error.h backends/internal/adapter/plugin_instance.h backends/internal/adapter/plugin_schemas.h backends/internal/adapter/queued_copy.h backends/internal/adapter/timeline.h
  COPTS -ffp-contract=off
  DEPS strake_backend_options strake_device strake_plugin_abi strake_ops strake_observer strake_parallel_for strake_internal_platform_process_mark strake_tensor strake_copy_plan strake_memory absl::status absl::statusor absl::span
  PRIVATE_DEPS strake_internal_backends_adapter_abi_values strake_op strake_subgraph strake_dtype strake_number strake_platform_info strake_status_macros strake_copy strake_copy_nest_plan strake_layout strake_observed_memory absl::cleanup absl::inlined_vector absl::strings absl::time
  NEEDS abseil highway posix re2 xxhash)
_strake_library(internal_backends_sdk_parts
  SRCS backends/sdk/device.cc backends/sdk/memory_table.cc backends/sdk/schema_table.cc backends/sdk/settings.cc backends/sdk/work_queue.cc
  HDRS backends/sdk/device.h backends/sdk/entries.h backends/sdk/schema_table.h backends/sdk/settings.h backends/sdk/work_queue.h
  COPTS -ffp-contract=off -fexceptions
  LINKOPTS -pthread
  DEPS strake_device strake_plugin_abi strake_ops strake_compile_options strake_dtype strake_parallel_for strake_internal_platform_process_mark strake_layout strake_memory absl::status absl::statusor absl::span
  PRIVATE_DEPS strake_internal_backends_adapter_abi_values strake_status_macros strake_internal_platform_checked_math strake_internal_platform_printable strake_internal_platform_description_type_names absl::inlined_vector absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(bound_copy
  SRCS tensor/bound_copy.cc tensor/bound_copy_quantized.cc
  HDRS tensor/bound_copy.h
  COPTS -ffp-contract=off
  DEPS strake_copy strake_copy_indices strake_copy_plan strake_quantized_copy_plan strake_quantized_tensor strake_tensor absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_tensor_copy_access strake_internal_tensor_mover strake_internal_tensor_quantized_mover strake_internal_tensor_quantized_slices strake_internal_tensor_slices absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(sdk
  SRCS backends/sdk/plugin.cc
  HDRS backends/sdk/plugin.h
  COPTS -ffp-contract=off -fexceptions
  DEPS strake_internal_backends_sdk_parts strake_plugin_abi strake_subgraph absl::statusor
  PRIVATE_DEPS strake_internal_backends_adapter_abi_values strake_dtype strake_parallel_for strake_status_macros strake_internal_platform_checked_math strake_internal_platform_printable strake_layout absl::inlined_vector absl::function_ref absl::status absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(backend
  SRCS backends/backend.cc
  HDRS backends/backend.h
  COPTS -ffp-contract=off
  DEPS strake_backend_options strake_device strake_parallel_for absl::statusor
  PRIVATE_DEPS strake_plugin_abi strake_internal_backends_adapter_adapter strake_status_macros
  NEEDS abseil highway posix re2 xxhash)
_strake_library(builtin
  SRCS backends/builtin/builtin.cc backends/builtin/control_flow.cc
  HDRS backends/builtin/builtin.h
  COPTS -ffp-contract=off
  DEPS strake_backend strake_op strake_parallel_for strake_tensor strake_copy_plan strake_layout strake_memory absl::function_ref absl::status absl::statusor
  PRIVATE_DEPS strake_dtype strake_status_macros strake_internal_platform_printable strake_copy absl::strings absl::span
  NEEDS abseil highway posix re2 xxhash)
_strake_library(internal_backends_host_host
  SRCS backends/host/block_sizes.cc backends/host/elementwise_kernels.cc backends/host/gemm.cc backends/host/host_kernel.cc backends/host/plane_kernels.cc backends/host/pool_kernel.cc backends/host/product_kernels.cc backends/host/reduction_kernels.cc backends/host/resize_kernel.cc
  HDRS backends/host/block_sizes.h backends/host/direct_kernels.h backends/host/gemm.h backends/host/host_kernel.h backends/host/machine.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_host_simd strake_device strake_op strake_sdk strake_dtype strake_parallel_for strake_internal_platform_checked_math strake_layout absl::function_ref absl::status absl::statusor absl::span
  PRIVATE_DEPS strake_reference strake_ops strake_status_macros strake_internal_platform_printable strake_copy_plan absl::inlined_vector absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(internal_backends_onednn_calls
  SRCS backends/onednn/call.cc backends/onednn/exact_maximum.cc backends/onednn/fusion.cc backends/onednn/threads.cc
  HDRS backends/onednn/call.h backends/onednn/exact_maximum.h backends/onednn/fusion.h backends/onednn/threads.h
  COPTS -ffp-contract=off -fexceptions
  DEPS strake_internal_backends_onednn_format strake_op strake_subgraph strake_sdk strake_layout absl::function_ref absl::status absl::statusor strake_uses::onednn
  PRIVATE_DEPS strake_reference strake_dtype strake_status_macros absl::strings
  NEEDS abseil highway onednn posix xxhash)
_strake_library(internal_backends_opencl_parts
  SRCS backends/opencl/context.cc backends/opencl/discovery.cc backends/opencl/memory.cc backends/opencl/operator_plan.cc backends/opencl/operators.cc backends/opencl/pinned_memory.cc backends/opencl/program.cc backends/opencl/queue.cc backends/opencl/signature.cc backends/opencl/sub_buffers.cc backends/opencl/transfer.cc backends/opencl/user_kernel.cc
  HDRS backends/opencl/context.h backends/opencl/discovery.h backends/opencl/memory.h backends/opencl/operator_plan.h backends/opencl/operators.h backends/opencl/program.h backends/opencl/queue.h backends/opencl/signature.h backends/opencl/sub_buffers.h backends/opencl/user_kernel.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_opencl_driver strake_device strake_sdk strake_dtype strake_memory absl::status absl::statusor absl::span
  PRIVATE_DEPS strake_op strake_internal_backends_opencl_kernels_sources strake_fingerprint strake_status_macros strake_layout absl::strings
  NEEDS abseil highway opencl posix xxhash)
_strake_library(internal_backends_sim_timing
  SRCS backends/sim/timing.cc
  HDRS backends/sim/timing.h
  COPTS -ffp-contract=off
  DEPS strake_sdk absl::function_ref absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros
  NEEDS abseil highway posix xxhash)
_strake_library(internal_backends_conformance_options
  HDRS backends/conformance_options.h
  DEPS strake_backend absl::statusor absl::time
  NEEDS abseil highway posix re2 xxhash)
_strake_library(loader
  SRCS backends/loader.cc
  HDRS backends/loader.h
  COPTS -ffp-contract=off
  DEPS strake_backend strake_plugin_abi strake_parallel_for absl::status absl::statusor
  PRIVATE_DEPS strake_internal_backends_shared_library strake_internal_backends_adapter_abi_values strake_status_macros absl::strings
  NEEDS abseil highway linux posix re2 xxhash)
_strake_library(kernel_provider
  SRCS runtime/kernel_provider.cc
  HDRS runtime/kernel_provider.h
  COPTS -ffp-contract=off
  DEPS strake_kernel_cache strake_kernel_registry strake_backend strake_observer absl::status absl::statusor
  PRIVATE_DEPS strake_fingerprint strake_status_macros strake_internal_platform_system strake_layout absl::hash absl::strings
  NEEDS abseil highway posix re2 xxhash)
_strake_library(internal_backends_conformance_operands
  SRCS backends/conformance/check.cc backends/conformance/operand.cc backends/conformance/values.cc backends/conformance/witness.cc
  HDRS backends/conformance/check.h backends/conformance/operand.h backends/conformance/values.h backends/conformance/witness.h
  COPTS -ffp-contract=off
  DEPS strake_backend strake_internal_backends_conformance_options strake_dtype strake_number strake_tensor strake_layout strake_memory absl::status absl::statusor absl::strings absl::time
  PRIVATE_DEPS strake_op strake_reference strake_ops strake_status_macros strake_internal_platform_checked_math absl::str_format
  NEEDS abseil highway posix re2 xxhash)
_strake_library(cpu_static
  SRCS backends/cpu/cpu.cc
  HDRS backends/cpu/cpu.h
  COPTS -ffp-contract=off
  DEPS strake_plugin_abi strake_internal_backends_host_host strake_internal_backends_host_simd strake_sdk strake_dtype strake_status_macros strake_layout absl::inlined_vector absl::status absl::statusor absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(onednn_static
  SRCS backends/onednn/onednn.cc
  HDRS backends/onednn/onednn.h
  COPTS -ffp-contract=off
  DEPS strake_call_times strake_internal_backends_onednn_calls strake_internal_backends_onednn_format strake_plugin_abi strake_sdk strake_status_macros absl::status absl::statusor absl::strings strake_uses::onednn
  NEEDS abseil highway onednn posix xxhash)
_strake_library(opencl_static
  SRCS backends/opencl/opencl.cc
  HDRS backends/opencl/opencl.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_opencl_driver strake_internal_backends_opencl_parts strake_plugin_abi strake_sdk strake_status_macros strake_memory absl::status absl::statusor
  NEEDS abseil highway opencl posix xxhash)
_strake_library(internal_backends_sim_chip
  SRCS backends/sim/chip.cc backends/sim/int8_product.cc
  HDRS backends/sim/chip.h backends/sim/int8_product.h
  COPTS -ffp-contract=off
  DEPS strake_device strake_op strake_subgraph strake_internal_backends_host_host strake_sdk strake_dtype absl::status absl::statusor
  PRIVATE_DEPS strake_number strake_status_macros strake_copy_plan strake_layout absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(internal_backends_sim_top_k
  SRCS backends/sim/top_k.cc
  HDRS backends/sim/top_k.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_host_host strake_ops strake_sdk
  PRIVATE_DEPS strake_dtype absl::status absl::statusor absl::strings absl::span
  NEEDS abseil highway posix xxhash)
_strake_library(default_loader
  SRCS backends/default_loader.cc
  HDRS backends/default_loader.h
  COPTS -ffp-contract=off
  DEPS strake_loader strake_builtin
  NEEDS abseil highway linux posix re2 xxhash)
_strake_library(internal_runtime_plan_types
  HDRS runtime/plan_options.h runtime/plan_step.h
  DEPS strake_kernel_provider strake_observer strake_parallel_for strake_layout strake_memory
  NEEDS abseil highway posix re2 xxhash)
_strake_library(internal_backends_conformance_checks
  SRCS backends/conformance/argument_checks.cc backends/conformance/coherence_checks.cc backends/conformance/event_checks.cc backends/conformance/lifetime_checks.cc backends/conformance/memory_checks.cc backends/conformance/op_cases.cc backends/conformance/operator_checks.cc backends/conformance/probe.cc backends/conformance/schema_checks.cc backends/conformance/subgraph_checks.cc backends/conformance/thread_checks.cc backends/conformance/transfer_checks.cc backends/conformance/trial.cc backends/conformance/user_kernel_checks.cc
  HDRS backends/conformance/checks.h backends/conformance/op_cases.h backends/conformance/probe.h backends/conformance/trial.h
  COPTS -ffp-contract=off -O0 -U_FORTIFY_SOURCE
  DEPS strake_internal_backends_conformance_operands strake_backend strake_op strake_dtype strake_tensor absl::status absl::statusor
  PRIVATE_DEPS strake_internal_backends_conformance_options strake_partition strake_ops strake_number strake_status_macros strake_internal_platform_checked_math strake_copy_plan strake_layout strake_memory absl::config absl::cleanup absl::function_ref absl::strings absl::time
  NEEDS abseil highway posix re2 xxhash)
_strake_plugin(cpu
  NEEDS abseil highway linux posix xxhash)
_strake_plugin(onednn
  NEEDS abseil highway linux onednn posix xxhash)
_strake_plugin(opencl
  NEEDS abseil highway linux opencl posix xxhash)
_strake_library(sim_static
  SRCS backends/sim/sim.cc
  HDRS backends/sim/sim.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_sim_chip strake_internal_backends_sim_timing strake_internal_backends_sim_top_k strake_plugin_abi strake_internal_backends_host_host strake_sdk strake_status_macros strake_sim_memory absl::status absl::statusor absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(internal_runtime_plan_program
  HDRS runtime/internal/plan/program.h
  DEPS strake_backend strake_op strake_dtype strake_internal_platform_checked_math strake_internal_runtime_plan_types strake_tensor strake_copy_plan strake_layout strake_layout_manager strake_memory absl::status absl::strings absl::span
  NEEDS abseil highway posix re2 xxhash)
_strake_plugin(sim
  NEEDS abseil highway linux posix xxhash)
_strake_library(conformance
  SRCS backends/conformance.cc
  HDRS backends/conformance.h
  COPTS -ffp-contract=off -O0 -U_FORTIFY_SOURCE
  DEPS strake_backend strake_internal_backends_conformance_options absl::statusor
  PRIVATE_DEPS strake_internal_backends_conformance_checks strake_internal_backends_conformance_operands strake_status_macros strake_internal_platform_printable absl::status absl::strings
  NEEDS abseil highway posix re2 xxhash)
_strake_library(internal_runtime_plan_lowering
  SRCS runtime/internal/plan/arithmetic.cc runtime/internal/plan/blocked_quantization.cc runtime/internal/plan/claims.cc runtime/internal/plan/control.cc runtime/internal/plan/conversions.cc runtime/internal/plan/gather.cc runtime/internal/plan/lowering.cc runtime/internal/plan/node_planner.cc runtime/internal/plan/placement.cc runtime/internal/plan/program_builder.cc runtime/internal/plan/provenance.cc runtime/internal/plan/quantization.cc runtime/internal/plan/slots.cc
  HDRS runtime/internal/plan/blocked_quantization.h runtime/internal/plan/lowering.h runtime/internal/plan/placement.h runtime/internal/plan/program_builder.h runtime/internal/plan/provenance.h runtime/internal/plan/slots.h
  COPTS -ffp-contract=off
  DEPS strake_internal_runtime_plan_program strake_backend strake_op strake_ops strake_dtype strake_graph strake_internal_runtime_plan_types strake_tensor strake_copy_plan strake_layout strake_layout_manager strake_memory absl::function_ref absl::status absl::statusor absl::strings absl::span
  PRIVATE_DEPS strake_partition strake_reference strake_number strake_status_macros strake_internal_platform_byte_size strake_internal_platform_checked_math strake_kernel_provider strake_internal_runtime_quoted strake_copy strake_copy_nest_plan strake_indexed_copy_plan strake_quantized_copy_plan strake_quantized_formats strake_quantized_layout absl::algorithm_container absl::cleanup
  NEEDS abseil highway posix re2 xxhash)
_strake_library(internal_runtime_plan_queues
  SRCS runtime/internal/plan/queues.cc
  HDRS runtime/internal/plan/queues.h
  COPTS -ffp-contract=off
  DEPS strake_internal_runtime_plan_program strake_backend strake_observer absl::status
  PRIVATE_DEPS strake_status_macros strake_internal_runtime_plan_types absl::statusor
  NEEDS abseil highway posix re2 xxhash)
_strake_library(check_conformance
  SRCS backends/sdk/check_conformance.cc
  HDRS backends/sdk/check_conformance.h
  COPTS -ffp-contract=off -O0 -U_FORTIFY_SOURCE
  DEPS strake_backend strake_conformance absl::status
  PRIVATE_DEPS strake_loader strake_thread_pool absl::strings
  NEEDS abseil highway linux posix re2 xxhash)
_strake_library(executor
  SRCS runtime/execution_context.cc runtime/plan.cc
  HDRS runtime/executor.h
  COPTS -ffp-contract=off
  DEPS strake_graph strake_internal_runtime_plan_types strake_op strake_tensor absl::status absl::statusor absl::span
  PRIVATE_DEPS strake_backend strake_builtin strake_dtype strake_number strake_observer strake_status_macros strake_internal_platform_byte_size strake_internal_platform_checked_math strake_internal_runtime_quoted strake_internal_runtime_plan_lowering strake_internal_runtime_plan_program strake_internal_runtime_plan_queues strake_bound_copy strake_copy strake_copy_plan strake_layout strake_memory strake_internal_tensor_kept_copy absl::algorithm_container absl::strings
  NEEDS abseil highway posix re2 xxhash)
