load("//tools:defs.bzl", "PUBLIC", "strake_cc_binary", "strake_cc_test")

strake_cc_binary(
    name = "pipeline",
    srcs = ["pipeline.cc"],
    data = ["//:plugins"],
    visibility = PUBLIC,
    deps = [
        "//backends:backend",
        "//backends:loader",
        "//backends:op",
        "//platform:host_info",
        "//platform:number",
        "//platform:platform_info",
        "//platform:status_macros",
        "//platform:thread_pool",
        "//runtime:kernel_provider",
        "//tensor",
        "//tensor:copy",
        "//tensor:copy_plan",
        "//tensor:layout",
        "//tensor:layout_manager",
        "//tensor:memory",
        "//tensor:npy",
        "//tools/cli:command",
        "//tools/cli:plugin_path",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
        "@strake_sdks//:runtime_path",
    ],
)

strake_cc_test(
    name = "pipeline_test",
    srcs = ["pipeline_test.cc"],
    data = [":pipeline"],
    deps = [
        "//platform/testing:subprocess",
        "//platform/testing:temp_dir",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "//tensor:npy",
    ],
)

strake_cc_test(
    name = "pipeline_public_data_test",
    size = "medium",
    srcs = ["pipeline_public_data_test.cc"],
    data = [":pipeline"],
    tags = ["public_data"],
    deps = [
        "//platform/testing:public_data",
        "//platform/testing:subprocess",
    ],
)

strake_cc_binary(
    name = "weights",
    srcs = ["weights.cc"],
    deps = [
        "//platform:dtype",
        "//platform:status_macros",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "//tensor:quantized_tensor",
        "//tensor:tensor_file",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_binary(
    name = "llm",
    srcs = ["llm.cc"],
    deps = [
        "//platform:dtype",
        "//platform:status_macros",
        "//tensor",
        "//tensor:bound_copy",
        "//tensor:layout",
        "//tensor:memory",
        "//tensor:quantized_tensor",
        "//tensor:tensor_file",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_test(
    name = "llm_test",
    srcs = ["llm_test.cc"],
    data = [
        ":llm",
        ":weights",
    ],
    deps = [
        "//platform/testing:subprocess",
        "//platform/testing:temp_dir",
        "//tensor/internal/weights:test_files",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_test(
    name = "llm_public_data_test",
    size = "medium",
    srcs = ["llm_public_data_test.cc"],
    data = [":llm"],
    tags = ["public_data"],
    deps = [
        "//platform/testing:public_data",
        "//platform/testing:subprocess",
    ],
)

strake_cc_test(
    name = "migrating_test",
    srcs = ["migrating_test.cc"],
    data = [
        "//backends/cpu",
        "//examples/platform:Kestrel2.ini",
    ],
    deps = [
        "//backends:default_loader",
        "//backends/builtin",
        "//platform:platform_catalog",
        "//runtime:kernel_registry",
        "//tensor",
        "//tensor:copy",
        "//tensor:layout_manager",
        "//tensor:sim_memory",
    ],
)

strake_cc_binary(
    name = "camera",
    srcs = ["camera.cc"],
    deps = [
        "//platform:dtype",
        "//platform:status_macros",
        "//tensor",
        "//tensor:fd_memory",
        "//tensor:image_copy",
        "//tensor:image_plan",
        "//tensor:layout",
        "//tensor:memory",
        "//tensor:sim_memory",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "camera_test",
    srcs = ["camera_test.cc"],
    data = [":camera"],
    deps = ["//platform/testing:subprocess"],
)

strake_cc_binary(
    name = "observe",
    srcs = ["observe.cc"],
    deps = [
        "//platform:line_observer",
        "//platform:observer",
        "//platform:status_macros",
        "//platform:trace_observer",
        "//tensor",
        "//tensor:copy",
        "//tensor:layout",
        "//tensor:memory",
        "//tensor:observed_memory",
        "//tensor:sim_memory",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_test(
    name = "observe_test",
    srcs = ["observe_test.cc"],
    data = [":observe"],
    deps = [
        "//platform/testing:subprocess",
        "//platform/testing:temp_dir",
    ],
)

strake_cc_binary(
    name = "paged_cache",
    srcs = ["paged_cache.cc"],
    deps = [
        "//platform:status_macros",
        "//tensor",
        "//tensor:bound_copy",
        "//tensor:layout",
        "//tensor:memory",
        "//tensor:quantized_layout",
        "//tensor:quantized_tensor",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "paged_cache_test",
    srcs = ["paged_cache_test.cc"],
    data = [":paged_cache"],
    deps = ["//platform/testing:subprocess"],
)

strake_cc_test(
    name = "pipeline_faults_test",
    srcs = ["pipeline_faults_test.cc"],
    data = [
        "//backends/sim",
        "//examples/plugin:starter",
    ],
    deps = [
        "//backends:backend",
        "//backends:loader",
        "//backends:op",
        "//backends:plugin_abi",
        "//backends/testing:intercepted_plugin",
        "//platform:status_macros",
        "//platform/testing:file_size_limit",
        "//platform/testing:heap_counter",
        "//platform/testing:temp_dir",
        "//runtime:kernel_cache",
        "//runtime:kernel_provider",
        "//tensor",
        "//tensor:copy",
        "//tensor:layout",
        "//tensor:memory",
        "//tensor:npy",
        "//tensor/testing:intercepted_space",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_binary(
    name = "custom_kernel",
    srcs = ["custom_kernel.cc"],
    data = ["//:plugins"],
    target_compatible_with = ["@strake_sdks//:opencl_installed"],
    deps = [
        "//backends:backend",
        "//backends:loader",
        "//platform:status_macros",
        "//runtime:kernel_cache",
        "//runtime:kernel_provider",
        "//tensor:memory",
        "//tools/cli:command",
        "//tools/cli:plugin_path",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
        "@strake_sdks//:runtime_path",
    ],
)

strake_cc_test(
    name = "opencl_test",
    size = "medium",
    srcs = ["opencl_test.cc"],
    data = [
        ":custom_kernel",
        ":pipeline",
        "//tools:strake",
    ],
    deps = [
        "//platform/testing:subprocess",
        "//platform/testing:temp_dir",
    ],
)

strake_cc_binary(
    name = "run_model",
    srcs = ["run_model.cc"],
    deps = [
        "//backends:loader",
        "//platform:status_macros",
        "//runtime:executor",
        "//runtime:graph",
        "//runtime:kernel_provider",
        "//runtime/onnx:importer",
        "//tensor",
        "//tensor:npy",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_test(
    name = "run_model_test",
    srcs = ["run_model_test.cc"],
    data = [
        ":run_model",
        "//:plugins",
    ],
    deps = [
        "//platform/testing:subprocess",
        "//platform/testing:temp_dir",
        "//runtime/testing:graph_runs",
        "//runtime/testing:onnx_writer",
        "//tensor:npy",
    ],
)
