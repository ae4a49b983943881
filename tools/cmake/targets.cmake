# Written by generate.py from the BUILD files. Do not edit.

_strake_folder(platform)
_strake_folder(tensor)
_strake_folder(backends)
_strake_folder(runtime)
_strake_library(call_times
  HDRS backends/onednn/call_times.h)
_strake_library(internal_backends_onednn_threads
  SRCS backends/onednn/threads.cc
  HDRS backends/onednn/threads.h
  COPTS -ffp-contract=off
  DEPS absl::function_ref
  NEEDS abseil)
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
_strake_library(internal_backends_adapter_plugin_error
  SRCS backends/internal/adapter/plugin_error.cc
  HDRS backends/internal/adapter/plugin_error.h
  COPTS -ffp-contract=off
  DEPS strake_plugin_abi absl::status
  PRIVATE_DEPS absl::strings
  NEEDS abseil)
_strake_library(internal_backends_adapter_plugin_table
  SRCS backends/internal/adapter/plugin_table.cc
  HDRS backends/internal/adapter/plugin_table.h
  COPTS -ffp-contract=off
  DEPS strake_plugin_abi absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros absl::strings
  NEEDS abseil)
_strake_library(internal_backends_host_simd
  SRCS backends/internal/host/simd.cc
  HDRS backends/internal/host/simd.h
  COPTS -ffp-contract=off "-iquote${PROJECT_SOURCE_DIR}"
  DEPS strake_dtype
  PRIVATE_DEPS strake_internal_tensor_copy_simd_targets strake_uses::highway
  NEEDS abseil highway)
_strake_library(internal_backends_opencl_discovery
  SRCS backends/opencl/discovery.cc
  HDRS backends/opencl/discovery.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_opencl_driver absl::statusor
  PRIVATE_DEPS strake_status_macros absl::status absl::strings
  NEEDS abseil opencl)
_strake_library(internal_backends_opencl_signature
  SRCS backends/opencl/signature.cc
  HDRS backends/opencl/signature.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_opencl_driver strake_plugin_abi absl::status
  PRIVATE_DEPS absl::strings
  NEEDS abseil opencl)
_strake_library(op
  SRCS backends/op.cc backends/op_geometry.cc backends/op_table.cc backends/op_windows.cc
  HDRS backends/op.h backends/op_geometry.h backends/internal/op_signature.h
  COPTS -ffp-contract=off
  DEPS strake_dtype absl::status absl::statusor absl::strings absl::span
  PRIVATE_DEPS strake_fingerprint strake_status_macros strake_internal_platform_checked_math strake_internal_platform_printable
  NEEDS abseil xxhash)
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
_strake_library(internal_backends_host_machine
  HDRS backends/internal/host/machine.h
  DEPS strake_internal_backends_host_simd strake_parallel_for strake_internal_platform_checked_math absl::function_ref
  NEEDS abseil highway)
_strake_library(internal_backends_reference_arithmetic
  SRCS backends/internal/reference_arithmetic.cc
  HDRS backends/internal/reference_arithmetic.h
  COPTS -ffp-contract=off
  DEPS strake_op absl::function_ref absl::span
  PRIVATE_DEPS strake_dtype
  NEEDS abseil xxhash)
_strake_library(internal_backends_shared_library
  SRCS backends/internal/shared_library.cc
  HDRS backends/internal/shared_library.h
  COPTS -ffp-contract=off
  LINKOPTS -ldl
  DEPS absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_platform_checked_math strake_internal_platform_file absl::status absl::strings
  NEEDS abseil linux posix)
_strake_library(internal_backends_opencl_context
  SRCS backends/opencl/context.cc
  HDRS backends/opencl/context.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_opencl_discovery strake_internal_backends_opencl_driver absl::statusor
  PRIVATE_DEPS strake_status_macros
  NEEDS abseil opencl)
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
  PRIVATE_DEPS strake_internal_platform_spin_lock strake_internal_platform_usable_cores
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
_strake_library(internal_backends_host_gemm
  SRCS backends/internal/host/gemm.cc
  HDRS backends/internal/host/gemm.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_host_machine absl::function_ref
  PRIVATE_DEPS strake_internal_backends_host_simd strake_parallel_for strake_internal_platform_checked_math
  NEEDS abseil highway)
_strake_library(internal_backends_plugin_abi_values
  SRCS backends/internal/plugin/abi_values.cc
  HDRS backends/internal/plugin/abi_values.h
  COPTS -ffp-contract=off
  DEPS strake_op strake_plugin_abi strake_layout absl::statusor
  PRIVATE_DEPS strake_dtype strake_status_macros absl::status absl::strings absl::span
  NEEDS abseil xxhash)
_strake_library(internal_backends_onednn_format
  SRCS backends/onednn/format.cc
  HDRS backends/onednn/format.h
  COPTS -ffp-contract=off
  DEPS strake_layout strake_uses::onednn
  PRIVATE_DEPS strake_dtype absl::strings
  NEEDS abseil onednn xxhash)
_strake_library(internal_backends_opencl_program
  SRCS backends/opencl/program.cc
  HDRS backends/opencl/program.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_opencl_context strake_internal_backends_opencl_driver absl::statusor
  PRIVATE_DEPS strake_internal_backends_opencl_discovery strake_fingerprint strake_status_macros absl::status absl::strings
  NEEDS abseil opencl xxhash)
_strake_library(reference
  SRCS backends/reference.cc
  HDRS backends/reference.h
  COPTS -ffp-contract=off
  DEPS strake_op strake_layout absl::status absl::statusor absl::span
  PRIVATE_DEPS strake_internal_backends_reference_arithmetic strake_dtype strake_number strake_status_macros strake_internal_platform_checked_math strake_internal_platform_printable absl::strings
  NEEDS abseil xxhash)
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
  HDRS tensor/internal/copy/channel_kernels-inl.h tensor/internal/copy/nibble_kernels-inl.h tensor/internal/copy/ragged_kernels-inl.h tensor/internal/copy/run_kernels-inl.h tensor/internal/copy/shuffle_kernels-inl.h tensor/internal/copy/transpose_block-inl.h tensor/internal/copy/transpose_kernels-inl.h tensor/internal/copy/vector_factors-inl.h tensor/internal/copy/vector_memory-inl.h tensor/internal/copy/vector_numbers-inl.h tensor/internal/copy/wide_kernels-inl.h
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
_strake_library(internal_backends_plugin_operation
  SRCS backends/internal/plugin/operation.cc
  HDRS backends/internal/plugin/operation.h
  COPTS -ffp-contract=off
  DEPS strake_op strake_layout absl::status absl::span
  PRIVATE_DEPS strake_reference strake_status_macros absl::strings
  NEEDS abseil xxhash)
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
_strake_library(internal_backends_opencl_operator_plan
  SRCS backends/opencl/operator_plan.cc
  HDRS backends/opencl/operator_plan.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_plugin_operation absl::statusor
  PRIVATE_DEPS strake_op strake_internal_backends_opencl_kernels_sources strake_dtype strake_status_macros strake_internal_platform_checked_math strake_layout absl::status absl::strings absl::span
  NEEDS abseil xxhash)
_strake_library(internal_platform_description_entry_table
  SRCS platform/internal/description/entry_table.cc
  HDRS platform/internal/description/entry_table.h
  COPTS -ffp-contract=off
  DEPS strake_internal_platform_description_schema strake_internal_platform_platform_text absl::flat_hash_map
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
  SRCS tensor/internal/copy/converter.cc tensor/internal/copy/moves.cc tensor/internal/copy/pass.cc tensor/internal/copy/program.cc tensor/internal/copy/route.cc tensor/internal/copy/tiling.cc
  HDRS tensor/internal/copy/converter.h tensor/internal/copy/moves.h tensor/internal/copy/pass.h tensor/internal/copy/program.h tensor/internal/copy/route.h tensor/internal/copy/tiling.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_copy_kernel_interface strake_internal_tensor_copy_nest strake_internal_tensor_copy_simd_kernels strake_dtype strake_parallel_for strake_layout absl::inlined_vector
  PRIVATE_DEPS strake_internal_tensor_copy_scalar_moves strake_number absl::strings
  NEEDS abseil highway xxhash)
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
  PRIVATE_DEPS strake_internal_platform_description_field_value strake_internal_platform_description_line strake_internal_platform_description_schema strake_internal_platform_description_values strake_fingerprint absl::flat_hash_set absl::strings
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
_strake_library(internal_backends_host_host_kernel
  SRCS backends/internal/host/elementwise_kernels.cc backends/internal/host/host_kernel.cc backends/internal/host/pool_kernel.cc backends/internal/host/product_kernels.cc
  HDRS backends/internal/host/direct_kernels.h backends/internal/host/host_kernel.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_host_machine strake_op strake_internal_backends_plugin_operation strake_layout absl::status absl::statusor absl::span
  PRIVATE_DEPS strake_internal_backends_host_gemm strake_internal_backends_host_simd strake_reference strake_dtype strake_parallel_for strake_status_macros strake_internal_platform_checked_math strake_copy_plan absl::inlined_vector absl::strings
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
  COPTS -ffp-contract=off
  DEPS strake_memory_space absl::core_headers absl::any_invocable absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_platform_checked_math strake_internal_platform_spin_lock strake_internal_platform_system strake_internal_tensor_allocation strake_internal_tensor_block_heap strake_internal_tensor_live_accesses absl::core_headers absl::cleanup absl::function_ref absl::strings
  NEEDS abseil posix)
_strake_library(sim_memory
  SRCS tensor/sim_memory.cc
  HDRS tensor/sim_memory.h
  COPTS -ffp-contract=off
  DEPS strake_memory_space absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_tensor_allocation strake_internal_tensor_cached_memory absl::strings
  NEEDS abseil posix)
_strake_library(internal_backends_plugin_plugin
  SRCS backends/internal/plugin/memory_table.cc backends/internal/plugin/plugin.cc backends/internal/plugin/settings.cc
  HDRS backends/internal/plugin/device_state.h backends/internal/plugin/plugin.h backends/internal/plugin/serialized.h backends/internal/plugin/settings.h
  COPTS -ffp-contract=off -fexceptions
  DEPS strake_internal_backends_plugin_operation strake_plugin_abi strake_parallel_for strake_layout strake_memory absl::status absl::statusor
  PRIVATE_DEPS strake_internal_backends_plugin_abi_values strake_dtype strake_status_macros strake_internal_platform_checked_math strake_internal_platform_printable absl::function_ref absl::strings
  NEEDS abseil posix xxhash)
_strake_library(internal_backends_opencl_sub_buffers
  SRCS backends/opencl/sub_buffers.cc
  HDRS backends/opencl/sub_buffers.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_opencl_discovery strake_internal_backends_opencl_driver strake_plugin_abi strake_memory absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_platform_checked_math absl::status absl::strings
  NEEDS abseil opencl posix)
_strake_library(backend_options
  SRCS backends/backend_options.cc
  HDRS backends/backend_options.h
  COPTS -ffp-contract=off
  DEPS strake_platform_info absl::statusor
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
_strake_library(internal_backends_adapter_plugin_instance
  SRCS backends/internal/adapter/plugin_instance.cc
  HDRS backends/internal/adapter/plugin_instance.h
  COPTS -ffp-contract=off
  DEPS strake_backend_options strake_plugin_abi strake_parallel_for absl::status absl::statusor
  PRIVATE_DEPS strake_internal_backends_adapter_plugin_error strake_internal_backends_adapter_plugin_table strake_platform_info strake_status_macros absl::strings
  NEEDS abseil posix re2 xxhash)
_strake_library(internal_backends_host_block_sizes
  SRCS backends/internal/host/block_sizes.cc
  HDRS backends/internal/host/block_sizes.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_plugin_plugin strake_dtype absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_platform_printable absl::status absl::strings
  NEEDS abseil posix xxhash)
_strake_library(internal_backends_onednn_exact_maximum
  SRCS backends/onednn/exact_maximum.cc
  HDRS backends/onednn/exact_maximum.h
  COPTS -ffp-contract=off
  DEPS strake_op strake_internal_backends_plugin_plugin strake_layout absl::status absl::statusor
  PRIVATE_DEPS strake_internal_backends_onednn_threads strake_reference strake_status_macros absl::strings
  NEEDS abseil posix xxhash)
_strake_library(internal_backends_opencl_queue
  SRCS backends/opencl/queue.cc
  HDRS backends/opencl/queue.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_opencl_driver strake_internal_backends_plugin_plugin absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros
  NEEDS abseil opencl posix xxhash)
_strake_library(internal_backends_sim_work_queue
  SRCS backends/sim/work_queue.cc
  HDRS backends/sim/work_queue.h
  COPTS -ffp-contract=off -fexceptions
  LINKOPTS -pthread
  DEPS strake_internal_backends_plugin_plugin absl::status
  PRIVATE_DEPS absl::statusor
  NEEDS abseil posix xxhash)
_strake_library(device
  SRCS backends/device.cc backends/kernel.cc backends/queue.cc
  HDRS backends/argument.h backends/device.h backends/kernel.h backends/queue.h
  COPTS -ffp-contract=off
  DEPS strake_op strake_dtype strake_tensor strake_layout strake_memory absl::status absl::statusor absl::time absl::span
  PRIVATE_DEPS strake_status_macros absl::algorithm_container absl::strings
  NEEDS abseil posix xxhash)
_strake_library(graph
  SRCS runtime/graph.cc runtime/graph_rules.cc
  HDRS runtime/graph.h runtime/internal/graph_rules.h
  COPTS -ffp-contract=off
  DEPS strake_op strake_dtype strake_tensor absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_runtime_quoted strake_memory absl::algorithm_container absl::flat_hash_map absl::strings
  NEEDS abseil posix xxhash)
_strake_library(internal_tensor_image_kernels
  SRCS tensor/internal/image/row_kernels.cc
  HDRS tensor/internal/image/kernels.h tensor/internal/image/sampling.h
  COPTS -ffp-contract=off -U_FORTIFY_SOURCE "-iquote${PROJECT_SOURCE_DIR}"
  DEPS strake_internal_tensor_image_frame
  PRIVATE_DEPS strake_internal_tensor_copy_simd_targets strake_uses::highway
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
_strake_library(cpu_static
  SRCS backends/cpu/cpu.cc
  HDRS backends/cpu/cpu.h
  COPTS -ffp-contract=off
  DEPS strake_plugin_abi strake_internal_backends_host_block_sizes strake_internal_backends_host_host_kernel strake_internal_backends_host_machine strake_internal_backends_host_simd strake_internal_backends_plugin_plugin strake_dtype strake_status_macros strake_internal_platform_printable strake_layout absl::inlined_vector absl::status absl::statusor absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(internal_backends_adapter_abi_values
  SRCS backends/internal/adapter/abi_values.cc
  HDRS backends/internal/adapter/abi_values.h
  COPTS -ffp-contract=off
  DEPS strake_device strake_op strake_plugin_abi strake_layout absl::statusor
  PRIVATE_DEPS strake_internal_backends_adapter_plugin_table strake_dtype strake_status_macros absl::overload absl::status absl::strings absl::span
  NEEDS abseil posix xxhash)
_strake_library(internal_backends_adapter_plugin_kernel
  HDRS backends/internal/adapter/plugin_kernel.h
  DEPS strake_device strake_plugin_abi
  NEEDS abseil posix xxhash)
_strake_library(internal_backends_adapter_plugin_memory
  SRCS backends/internal/adapter/plugin_memory.cc
  HDRS backends/internal/adapter/plugin_memory.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_adapter_plugin_instance strake_plugin_abi strake_memory absl::statusor
  PRIVATE_DEPS strake_internal_backends_adapter_plugin_error strake_internal_backends_adapter_plugin_table strake_status_macros absl::status absl::strings
  NEEDS abseil posix re2 xxhash)
_strake_library(internal_backends_onednn_call
  SRCS backends/onednn/call.cc
  HDRS backends/onednn/call.h
  COPTS -ffp-contract=off -fexceptions
  DEPS strake_internal_backends_onednn_exact_maximum strake_internal_backends_onednn_format strake_internal_backends_plugin_plugin absl::statusor strake_uses::onednn
  PRIVATE_DEPS strake_op strake_dtype strake_status_macros strake_layout absl::status absl::strings
  NEEDS abseil onednn posix xxhash)
_strake_library(internal_backends_opencl_memory
  SRCS backends/opencl/memory.cc
  HDRS backends/opencl/memory.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_opencl_context strake_plugin_abi strake_memory absl::status
  PRIVATE_DEPS strake_internal_backends_opencl_driver strake_internal_backends_opencl_queue strake_status_macros absl::statusor absl::strings
  NEEDS abseil opencl posix xxhash)
_strake_library(internal_backends_sim_chip
  SRCS backends/sim/chip.cc
  HDRS backends/sim/chip.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_host_block_sizes strake_internal_backends_plugin_plugin strake_dtype absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_platform_printable strake_internal_platform_description_type_names strake_layout absl::strings
  NEEDS abseil posix xxhash)
_strake_library(internal_runtime_onnx_translator
  SRCS runtime/onnx/messages.cc runtime/onnx/translator.cc
  HDRS runtime/onnx/messages.h runtime/onnx/translator.h
  COPTS -ffp-contract=off -fexceptions
  DEPS strake_op strake_dtype strake_graph strake_tensor absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_runtime_quoted strake_layout strake_memory absl::algorithm_container absl::flat_hash_set absl::function_ref absl::strings absl::span strake_uses::protozero
  NEEDS abseil posix protozero xxhash)
_strake_library(internal_tensor_image_program
  SRCS tensor/internal/image/column_filter.cc tensor/internal/image/program.cc tensor/internal/image/recipe.cc tensor/internal/image/strip.cc tensor/internal/image/tiles.cc
  HDRS tensor/internal/image/column_filter.h tensor/internal/image/program.h tensor/internal/image/recipe.h tensor/internal/image/strip.h tensor/internal/image/tiles.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_image_frame strake_internal_tensor_image_kernels strake_parallel_for strake_copy_plan strake_internal_tensor_image_options strake_layout absl::statusor
  PRIVATE_DEPS strake_dtype strake_status_macros strake_internal_platform_checked_math strake_internal_tensor_layout_digits absl::status absl::strings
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
_strake_plugin(cpu
  NEEDS abseil highway linux posix xxhash)
_strake_library(internal_backends_adapter_launcher
  SRCS backends/internal/adapter/launcher.cc
  HDRS backends/internal/adapter/launcher.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_adapter_plugin_kernel strake_device strake_plugin_abi strake_memory absl::status absl::span
  PRIVATE_DEPS strake_internal_backends_adapter_abi_values strake_internal_backends_adapter_plugin_error strake_dtype strake_status_macros strake_tensor strake_layout absl::statusor absl::strings
  NEEDS abseil posix xxhash)
_strake_library(internal_backends_adapter_layout_choice
  SRCS backends/internal/adapter/layout_choice.cc
  HDRS backends/internal/adapter/layout_choice.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_adapter_plugin_instance strake_device absl::statusor
  PRIVATE_DEPS strake_internal_backends_adapter_abi_values strake_internal_backends_adapter_plugin_error strake_plugin_abi strake_dtype strake_status_macros strake_layout absl::status absl::strings
  NEEDS abseil posix re2 xxhash)
_strake_library(onednn_static
  SRCS backends/onednn/onednn.cc
  HDRS backends/onednn/onednn.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_onednn_call strake_call_times strake_internal_backends_onednn_format strake_internal_backends_onednn_threads strake_plugin_abi strake_internal_backends_plugin_plugin strake_status_macros absl::status absl::statusor absl::strings strake_uses::onednn
  NEEDS abseil onednn posix xxhash)
_strake_library(internal_backends_opencl_operators
  SRCS backends/opencl/operators.cc
  HDRS backends/opencl/operators.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_opencl_context strake_internal_backends_opencl_driver strake_internal_backends_opencl_operator_plan strake_internal_backends_plugin_plugin absl::status absl::statusor
  PRIVATE_DEPS strake_internal_backends_opencl_discovery strake_internal_backends_opencl_memory strake_internal_backends_opencl_program strake_internal_backends_opencl_queue strake_plugin_abi strake_status_macros absl::strings
  NEEDS abseil opencl posix xxhash)
_strake_library(internal_backends_opencl_user_kernel
  SRCS backends/opencl/user_kernel.cc
  HDRS backends/opencl/user_kernel.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_opencl_context strake_internal_backends_plugin_plugin absl::statusor
  PRIVATE_DEPS strake_internal_backends_opencl_discovery strake_internal_backends_opencl_driver strake_internal_backends_opencl_memory strake_internal_backends_opencl_program strake_internal_backends_opencl_queue strake_internal_backends_opencl_signature strake_internal_backends_opencl_sub_buffers strake_plugin_abi strake_status_macros absl::status absl::strings
  NEEDS abseil opencl posix xxhash)
_strake_library(sim_static
  SRCS backends/sim/sim.cc
  HDRS backends/sim/sim.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_sim_chip strake_internal_backends_sim_work_queue strake_plugin_abi strake_internal_backends_host_host_kernel strake_internal_backends_host_machine strake_internal_backends_plugin_plugin strake_status_macros strake_internal_platform_printable strake_layout strake_sim_memory absl::status absl::statusor absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(importer
  SRCS runtime/onnx/importer.cc
  HDRS runtime/onnx/importer.h
  COPTS -ffp-contract=off -fexceptions
  DEPS strake_graph strake_tensor absl::statusor
  PRIVATE_DEPS strake_internal_runtime_onnx_translator strake_status_macros strake_internal_platform_byte_size strake_internal_platform_file absl::algorithm_container absl::status absl::strings strake_uses::protozero
  NEEDS abseil posix protozero xxhash)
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
_strake_library(internal_backends_adapter_timeline
  SRCS backends/internal/adapter/timeline.cc
  HDRS backends/internal/adapter/timeline.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_adapter_launcher strake_internal_backends_adapter_plugin_kernel strake_device strake_memory absl::status absl::statusor absl::span
  PRIVATE_DEPS strake_internal_backends_adapter_plugin_error strake_plugin_abi strake_status_macros absl::inlined_vector absl::time
  NEEDS abseil posix xxhash)
_strake_plugin(onednn
  NEEDS abseil linux onednn posix xxhash)
_strake_library(opencl_static
  SRCS backends/opencl/opencl.cc
  HDRS backends/opencl/opencl.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_opencl_context strake_internal_backends_opencl_discovery strake_internal_backends_opencl_driver strake_internal_backends_opencl_memory strake_internal_backends_opencl_operators strake_internal_backends_opencl_queue strake_internal_backends_opencl_user_kernel strake_plugin_abi strake_internal_backends_plugin_plugin strake_status_macros strake_memory absl::status absl::statusor absl::strings
  NEEDS abseil opencl posix xxhash)
_strake_plugin(sim
  NEEDS abseil highway linux posix xxhash)
_strake_library(internal_tensor_staged_copy
  SRCS tensor/internal/staged_copy.cc
  HDRS tensor/internal/staged_copy.h
  COPTS -ffp-contract=off
  DEPS strake_parallel_for strake_tensor strake_copy_plan absl::status absl::statusor
  PRIVATE_DEPS strake_internal_tensor_copy_access strake_internal_tensor_planned_transfer strake_internal_tensor_staged_tiling strake_internal_tensor_tile strake_status_macros strake_internal_platform_checked_math strake_layout strake_memory
  NEEDS abseil highway posix xxhash)
_strake_library(internal_backends_adapter_plugin_queue
  SRCS backends/internal/adapter/plugin_queue.cc
  HDRS backends/internal/adapter/plugin_queue.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_adapter_plugin_kernel strake_device absl::statusor
  PRIVATE_DEPS strake_internal_backends_adapter_launcher strake_internal_backends_adapter_plugin_error strake_internal_backends_adapter_timeline strake_status_macros absl::status absl::strings absl::span
  NEEDS abseil posix xxhash)
_strake_plugin(opencl
  NEEDS abseil linux opencl posix xxhash)
_strake_library(internal_tensor_device_copy
  SRCS tensor/internal/device_copy.cc
  HDRS tensor/internal/device_copy.h
  COPTS -ffp-contract=off
  DEPS strake_internal_tensor_copy_access strake_internal_tensor_planned_transfer strake_internal_tensor_staged_copy strake_tensor strake_copy_plan absl::status absl::statusor
  PRIVATE_DEPS strake_number strake_status_macros strake_copy_nest strake_copy_nest_plan strake_layout strake_memory
  NEEDS abseil highway posix xxhash)
_strake_library(internal_backends_adapter_plugin_device
  SRCS backends/internal/adapter/plugin_device.cc
  HDRS backends/internal/adapter/plugin_device.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_adapter_plugin_instance strake_device absl::statusor
  PRIVATE_DEPS strake_internal_backends_adapter_abi_values strake_internal_backends_adapter_layout_choice strake_internal_backends_adapter_plugin_error strake_internal_backends_adapter_plugin_kernel strake_internal_backends_adapter_plugin_memory strake_internal_backends_adapter_plugin_queue strake_internal_backends_adapter_plugin_table strake_plugin_abi strake_status_macros strake_memory absl::status absl::strings
  NEEDS abseil posix re2 xxhash)
_strake_library(copy
  SRCS tensor/copy.cc
  HDRS tensor/copy.h
  COPTS -ffp-contract=off
  DEPS strake_copy_plan strake_tensor strake_observer strake_parallel_for absl::status
  PRIVATE_DEPS strake_memory strake_status_macros strake_internal_tensor_copy_access strake_internal_tensor_device_copy absl::statusor absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(backend
  SRCS backends/backend.cc
  HDRS backends/backend.h
  COPTS -ffp-contract=off
  DEPS strake_backend_options strake_device strake_parallel_for absl::statusor
  PRIVATE_DEPS strake_plugin_abi strake_internal_backends_adapter_plugin_device strake_internal_backends_adapter_plugin_instance strake_status_macros
  NEEDS abseil posix re2 xxhash)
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
_strake_library(builtin
  SRCS backends/builtin/builtin.cc backends/builtin/control_flow.cc
  HDRS backends/builtin/builtin.h
  COPTS -ffp-contract=off
  DEPS strake_backend strake_op strake_parallel_for strake_tensor strake_copy_plan strake_layout strake_memory absl::function_ref absl::status absl::statusor
  PRIVATE_DEPS strake_dtype strake_status_macros strake_internal_platform_printable strake_copy absl::strings absl::span
  NEEDS abseil highway posix re2 xxhash)
_strake_library(internal_backends_conformance_options
  HDRS backends/conformance_options.h
  DEPS strake_backend absl::statusor absl::time
  NEEDS abseil posix re2 xxhash)
_strake_library(loader
  SRCS backends/loader.cc
  HDRS backends/loader.h
  COPTS -ffp-contract=off
  DEPS strake_backend strake_plugin_abi strake_parallel_for absl::status absl::statusor
  PRIVATE_DEPS strake_internal_backends_shared_library strake_internal_backends_adapter_plugin_table strake_status_macros absl::strings
  NEEDS abseil linux posix re2 xxhash)
_strake_library(kernel_provider
  SRCS runtime/kernel_provider.cc
  HDRS runtime/kernel_provider.h
  COPTS -ffp-contract=off
  DEPS strake_kernel_cache strake_kernel_registry strake_backend strake_observer absl::status absl::statusor
  PRIVATE_DEPS strake_fingerprint strake_status_macros strake_internal_platform_system strake_layout absl::hash absl::strings
  NEEDS abseil posix re2 xxhash)
_strake_library(bound_copy
  SRCS tensor/bound_copy.cc
  HDRS tensor/bound_copy.h
  COPTS -ffp-contract=off
  DEPS strake_copy strake_copy_indices strake_copy_plan strake_tensor absl::status absl::statusor
  PRIVATE_DEPS strake_status_macros strake_internal_tensor_copy_access strake_internal_tensor_mover strake_internal_tensor_slices absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(npy
  SRCS tensor/npy.cc
  HDRS tensor/npy.h
  COPTS -ffp-contract=off
  DEPS strake_tensor strake_dtype absl::status absl::statusor
  PRIVATE_DEPS strake_layout strake_memory strake_status_macros strake_internal_tensor_npy_array strake_internal_tensor_npy_header strake_internal_tensor_npy_tensor absl::strings
  NEEDS abseil highway posix xxhash)
_strake_library(internal_backends_conformance_check
  SRCS backends/internal/conformance/check.cc
  HDRS backends/internal/conformance/check.h
  COPTS -ffp-contract=off -O0 -U_FORTIFY_SOURCE
  DEPS strake_backend strake_internal_backends_conformance_options strake_memory absl::status absl::statusor absl::strings absl::time
  PRIVATE_DEPS strake_status_macros
  NEEDS abseil posix re2 xxhash)
_strake_library(default_loader
  SRCS backends/default_loader.cc
  HDRS backends/default_loader.h
  COPTS -ffp-contract=off
  DEPS strake_loader strake_builtin
  NEEDS abseil highway linux posix re2 xxhash)
_strake_library(internal_runtime_plan_types
  HDRS runtime/plan_options.h runtime/plan_step.h
  DEPS strake_kernel_provider strake_parallel_for strake_layout strake_memory
  NEEDS abseil posix re2 xxhash)
_strake_library(internal_backends_conformance_values
  SRCS backends/internal/conformance/values.cc
  HDRS backends/internal/conformance/values.h
  COPTS -ffp-contract=off
  DEPS strake_backend strake_dtype strake_number absl::status absl::statusor
  PRIVATE_DEPS strake_internal_backends_conformance_check strake_reference strake_status_macros strake_layout absl::strings absl::str_format
  NEEDS abseil posix re2 xxhash)
_strake_library(internal_backends_conformance_witness
  SRCS backends/internal/conformance/witness.cc
  HDRS backends/internal/conformance/witness.h
  COPTS -ffp-contract=off
  DEPS strake_memory absl::status absl::statusor
  PRIVATE_DEPS strake_internal_backends_conformance_check strake_status_macros
  NEEDS abseil posix re2 xxhash)
_strake_library(internal_runtime_plan_program
  HDRS runtime/internal/plan/program.h
  DEPS strake_backend strake_op strake_dtype strake_internal_platform_checked_math strake_internal_runtime_plan_types strake_copy_plan strake_layout strake_layout_manager strake_memory
  NEEDS abseil highway posix re2 xxhash)
_strake_library(internal_backends_conformance_op_cases
  SRCS backends/internal/conformance/op_cases.cc
  HDRS backends/internal/conformance/op_cases.h
  COPTS -ffp-contract=off -O0 -U_FORTIFY_SOURCE
  DEPS strake_internal_backends_conformance_values strake_backend strake_op strake_dtype
  PRIVATE_DEPS strake_layout absl::statusor
  NEEDS abseil posix re2 xxhash)
_strake_library(internal_backends_conformance_operand
  SRCS backends/internal/conformance/operand.cc
  HDRS backends/internal/conformance/operand.h
  COPTS -ffp-contract=off
  DEPS strake_internal_backends_conformance_values strake_internal_backends_conformance_witness strake_backend strake_tensor strake_layout absl::status absl::statusor
  PRIVATE_DEPS strake_internal_backends_conformance_check strake_op strake_dtype strake_number strake_status_macros strake_internal_platform_checked_math strake_memory
  NEEDS abseil posix re2 xxhash)
_strake_library(internal_runtime_plan_lowering
  SRCS runtime/internal/plan/arithmetic.cc runtime/internal/plan/control.cc runtime/internal/plan/conversions.cc runtime/internal/plan/lowering.cc runtime/internal/plan/program_builder.cc runtime/internal/plan/provenance.cc runtime/internal/plan/quantization.cc runtime/internal/plan/slots.cc runtime/internal/plan/views.cc
  HDRS runtime/internal/plan/lowering.h runtime/internal/plan/program_builder.h runtime/internal/plan/provenance.h runtime/internal/plan/slots.h
  COPTS -ffp-contract=off
  DEPS strake_internal_runtime_plan_program strake_backend strake_op strake_dtype strake_graph strake_internal_runtime_plan_types strake_tensor strake_copy_plan strake_layout strake_layout_manager strake_memory absl::flat_hash_map absl::function_ref absl::status absl::statusor absl::strings absl::span
  PRIVATE_DEPS strake_reference strake_number strake_status_macros strake_internal_platform_byte_size strake_internal_platform_checked_math strake_kernel_provider strake_internal_runtime_quoted strake_copy absl::algorithm_container absl::cleanup
  NEEDS abseil highway posix re2 xxhash)
_strake_library(internal_backends_conformance_trial
  SRCS backends/internal/conformance/trial.cc
  HDRS backends/internal/conformance/trial.h
  COPTS -ffp-contract=off -O0 -U_FORTIFY_SOURCE
  DEPS strake_internal_backends_conformance_operand strake_internal_backends_conformance_values strake_backend strake_tensor absl::status absl::statusor
  PRIVATE_DEPS strake_dtype strake_status_macros strake_internal_platform_checked_math strake_layout strake_memory absl::strings
  NEEDS abseil posix re2 xxhash)
_strake_library(executor
  SRCS runtime/execution_context.cc runtime/plan.cc
  HDRS runtime/executor.h
  COPTS -ffp-contract=off
  DEPS strake_graph strake_internal_runtime_plan_types strake_op strake_tensor absl::status absl::statusor absl::span
  PRIVATE_DEPS strake_backend strake_builtin strake_number strake_status_macros strake_internal_platform_byte_size strake_internal_runtime_quoted strake_internal_runtime_plan_lowering strake_internal_runtime_plan_program strake_copy_plan strake_layout strake_memory absl::algorithm_container absl::strings
  NEEDS abseil highway posix re2 xxhash)
_strake_library(internal_backends_conformance_probe
  SRCS backends/internal/conformance/probe.cc
  HDRS backends/internal/conformance/probe.h
  COPTS -ffp-contract=off -O0 -U_FORTIFY_SOURCE
  DEPS strake_internal_backends_conformance_check strake_internal_backends_conformance_trial strake_backend absl::status absl::statusor
  PRIVATE_DEPS strake_internal_backends_conformance_op_cases strake_op strake_status_macros
  NEEDS abseil posix re2 xxhash)
_strake_library(internal_backends_conformance_checks
  SRCS backends/internal/conformance/argument_checks.cc backends/internal/conformance/coherence_checks.cc backends/internal/conformance/event_checks.cc backends/internal/conformance/lifetime_checks.cc backends/internal/conformance/memory_checks.cc backends/internal/conformance/operator_checks.cc backends/internal/conformance/thread_checks.cc backends/internal/conformance/user_kernel_checks.cc
  HDRS backends/internal/conformance/checks.h
  COPTS -ffp-contract=off -O0 -U_FORTIFY_SOURCE
  DEPS strake_internal_backends_conformance_check
  PRIVATE_DEPS strake_internal_backends_conformance_op_cases strake_internal_backends_conformance_operand strake_internal_backends_conformance_probe strake_internal_backends_conformance_trial strake_internal_backends_conformance_values strake_internal_backends_conformance_witness strake_backend strake_internal_backends_conformance_options strake_op strake_dtype strake_number strake_status_macros strake_tensor strake_layout strake_memory absl::config absl::cleanup absl::function_ref absl::status absl::statusor absl::strings absl::time
  NEEDS abseil posix re2 xxhash)
_strake_library(conformance
  SRCS backends/conformance.cc
  HDRS backends/conformance.h
  COPTS -ffp-contract=off -O0 -U_FORTIFY_SOURCE
  DEPS strake_backend strake_internal_backends_conformance_options absl::statusor absl::time
  PRIVATE_DEPS strake_internal_backends_conformance_check strake_internal_backends_conformance_checks strake_status_macros strake_internal_platform_printable absl::status absl::strings
  NEEDS abseil posix re2 xxhash)
