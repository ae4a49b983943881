load("//tools:defs.bzl", "strake_cc_binary", "strake_cc_library", "strake_cc_test")

strake_cc_binary(
    name = "platform",
    srcs = ["platform.cc"],
    deps = [
        ":comparison",
        "//platform:platform_info",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@google_benchmark//:benchmark",
    ],
)

strake_cc_library(
    name = "comparison",
    srcs = ["comparison.cc"],
    hdrs = ["comparison.h"],
    deps = [
        ":ratio_table",
        "@abseil-cpp//absl/strings",
        "@google_benchmark//:benchmark",
    ],
)

strake_cc_library(
    name = "ratio_table",
    srcs = ["ratio_table.cc"],
    hdrs = ["ratio_table.h"],
    deps = [
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
)

strake_cc_test(
    name = "ratio_table_test",
    srcs = ["ratio_table_test.cc"],
    deps = [":ratio_table"],
)

strake_cc_library(
    name = "lookup_cases",
    srcs = [
        "lookup_cases.cc",
        "lookup_kernels.cc",
        "lookup_layouts.cc",
        "lookup_provider.cc",
    ],
    hdrs = ["lookup_cases.h"],
    deps = [
        ":comparison",
        "//backends:backend",
        "//backends:op",
        "//platform:dtype",
        "//platform/internal:system",
        "//platform/testing:resident_memory",
        "//runtime:kernel_provider",
        "//runtime:kernel_registry",
        "//tensor:layout",
        "//tensor:layout_manager",
        "//tensor:memory",
        "@abseil-cpp//absl/container:flat_hash_map",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@google_benchmark//:benchmark",
    ],
)

strake_cc_binary(
    name = "lookup",
    srcs = ["lookup.cc"],
    deps = [
        ":comparison",
        ":lookup_cases",
    ],
)

strake_cc_binary(
    name = "kernel_cache",
    srcs = ["kernel_cache.cc"],
    deps = [
        ":comparison",
        "//runtime:kernel_cache",
        "@abseil-cpp//absl/strings",
        "@google_benchmark//:benchmark",
    ],
)

strake_cc_binary(
    name = "paged",
    testonly = True,
    srcs = ["paged.cc"],
    deps = [
        ":comparison",
        "//platform:dtype",
        "//platform/testing:heap_counter",
        "//tensor",
        "//tensor:bound_copy",
        "//tensor:copy",
        "//tensor:copy_plan",
        "//tensor:indexed_copy_plan",
        "//tensor:indexed_quantized_copy_plan",
        "//tensor:layout",
        "//tensor:memory",
        "//tensor:quantized_copy_plan",
        "//tensor:quantized_formats",
        "//tensor:quantized_layout",
        "//tensor:quantized_tensor",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
        "@google_benchmark//:benchmark",
    ],
)

strake_cc_binary(
    name = "memory",
    srcs = ["memory.cc"],
    deps = [
        ":comparison",
        "//platform/testing:resident_memory",
        "//tensor:memory",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@google_benchmark//:benchmark",
    ],
)

genrule(
    name = "quote_copy_cases",
    srcs = [
        "copy_cases.tsv",
        "copy_cases_hard.tsv",
    ],
    outs = ["copy_cases_text.h"],
    cmd = """for table in $(SRCS); do
        printf '{"%s", R"(' $${table##*/}; cat $$table; echo ')"},'
    done > $@""",
)

strake_cc_library(
    name = "copy_cases_text",
    hdrs = ["copy_cases_text.h"],
)

strake_cc_library(
    name = "copy_cases",
    srcs = ["copy_cases.cc"],
    hdrs = ["copy_cases.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":copy_cases_text",
        "//platform:dtype",
        "//platform:status_macros",
        "//tensor:copy_plan",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "copy_sweep",
    srcs = ["copy_sweep.cc"],
    hdrs = ["copy_sweep.h"],
    deps = [
        ":copy_cases",
        "//platform:dtype",
        "//tensor:layout",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "copy_summary",
    srcs = ["copy_summary.cc"],
    hdrs = ["copy_summary.h"],
    deps = [
        ":copy_cases",
        ":ratio_table",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
)

strake_cc_library(
    name = "copy_contenders",
    srcs = ["copy_contenders.cc"] + select({
        "@strake_sdks//:has_onednn": ["copy_onednn.cc"],
        "//conditions:default": ["copy_without_onednn.cc"],
    }),
    hdrs = ["copy_contenders.h"],
    linkopts = ["-ldl"],
    visibility = [":__subpackages__"],
    deps = [
        ":copy_cases",
        "//platform:dtype",
        "//platform:parallel_for",
        "//platform:status_macros",
        "//platform:thread_pool",
        "//tensor",
        "//tensor:copy",
        "//tensor:copy_plan",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ] + select({
        "@strake_sdks//:has_onednn": ["@strake_sdks//:onednn"],
        "//conditions:default": [],
    }),
)

strake_cc_library(
    name = "copy_eigen",
    srcs = ["copy_eigen.cc"],
    # Eigen has no run-time dispatch.
    copts = ["-O3"] + select({
        "@platforms//cpu:x86_64": ["-march=native"],
        "//conditions:default": [],
    }),
    deps = [
        ":copy_contenders",
        "//platform:dtype",
        "//tensor:layout",
        "//tensor/internal/copy:nest",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@eigen",
    ],
)

strake_cc_binary(
    name = "copy",
    testonly = True,
    srcs = ["copy.cc"],
    deps = [
        ":comparison",
        ":copy_cases",
        ":copy_contenders",
        ":copy_eigen",
        ":copy_summary",
        ":copy_sweep",
        ":ratio_table",
        "//platform:dtype",
        "//platform:number",
        "//platform:status_macros",
        "//platform/internal:file",
        "//tensor:layout",
        "//tensor/internal/copy:copy_checker",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@google_benchmark//:benchmark",
    ] + select({
        "//benchmarks/peers:enabled": ["//benchmarks/peers:copy"],
        "//conditions:default": [],
    }),
)

strake_cc_test(
    name = "copy_test",
    srcs = ["copy_test.cc"],
    deps = [
        ":copy_cases",
        ":copy_summary",
        ":copy_sweep",
        ":ratio_table",
        "//tensor:copy_plan",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "image_contenders",
    hdrs = ["image_contenders.h"],
    visibility = [":__subpackages__"],
    deps = ["//tensor:image_plan"],
)

strake_cc_binary(
    name = "image",
    srcs = ["image.cc"],
    deps = [
        ":comparison",
        ":image_contenders",
        ":ratio_table",
        "//platform:dtype",
        "//platform:number",
        "//tensor:image_plan",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/strings",
        "@google_benchmark//:benchmark",
    ] + select({
        "//benchmarks/peers:enabled": ["//benchmarks/peers:image"],
        "//conditions:default": [],
    }),
)

strake_cc_test(
    name = "copy_routes_test",
    srcs = ["copy_routes_test.cc"],
    data = ["copy_routes.txt"],
    deps = [
        ":copy_cases",
        "//platform/internal:file",
        "//tensor:copy_plan",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_binary(
    name = "quantize",
    testonly = True,
    srcs = ["quantize.cc"],
    deps = [
        ":comparison",
        "//platform:dtype",
        "//platform:thread_pool",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "//tensor:quantized_blocks",
        "//tensor:quantized_copy_plan",
        "//tensor:quantized_formats",
        "//tensor:quantized_layout",
        "//tensor:quantized_tensor",
        "//tensor/internal/quant:parts",
        "//tensor/internal/quant:reference",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/strings",
        "@google_benchmark//:benchmark",
    ] + select({
        "//benchmarks/peers:enabled": ["//benchmarks/peers:quantize"],
        "//conditions:default": [],
    }),
)

strake_cc_library(
    name = "launch_cases",
    srcs = ["launch_empty.cc"],
    hdrs = ["launch_cases.h"],
    implementation_deps = [
        ":comparison",
        "//backends:backend",
        "//backends:op",
        "//backends:plugin_abi",
        "//platform:dtype",
        "//tensor",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
        "@google_benchmark//:benchmark",
    ],
)

strake_cc_binary(
    name = "launch",
    srcs = ["launch.cc"],
    deps = [
        ":comparison",
        ":launch_cases",
    ] + select({
        "@strake_sdks//:has_opencl": [":launch_opencl"],
        "//conditions:default": [],
    }),
)

strake_cc_binary(
    name = "overlap",
    srcs = ["overlap.cc"],
    deps = [
        ":comparison",
        "//backends:backend",
        "//backends:loader",
        "//backends:op",
        "//backends/sim:sim_static",
        "//platform:status_macros",
        "//tensor",
        "//tensor:copy",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@google_benchmark//:benchmark",
    ],
)

strake_cc_library(
    name = "matmul_eigen",
    srcs = ["matmul_eigen.cc"],
    hdrs = ["matmul_eigen.h"],
    copts = ["-O3"] + select({
        "@platforms//cpu:x86_64": ["-march=native"],
        "//conditions:default": [],
    }),
    implementation_deps = ["@eigen"],
)

strake_cc_binary(
    name = "matmul",
    srcs = ["matmul.cc"],
    data = ["//:plugins"],
    deps = [
        ":comparison",
        ":matmul_eigen",
        "//backends:backend",
        "//backends:loader",
        "//backends:op",
        "//platform:dtype",
        "//platform:host_info",
        "//platform:parallel_for",
        "//platform:platform_info",
        "//platform:status_macros",
        "//platform:thread_pool",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "//tools/cli:plugin_path",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@google_benchmark//:benchmark",
    ],
)

strake_cc_library(
    name = "resnet50",
    srcs = ["resnet50.cc"],
    hdrs = ["resnet50.h"],
    implementation_deps = [
        "//backends:op",
        "//platform:dtype",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        "//runtime:graph",
        "//tensor",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_binary(
    name = "executor",
    srcs = ["executor.cc"],
    data = ["//:plugins"],
    deps = [
        ":comparison",
        ":resnet50",
        "//backends:backend",
        "//backends:loader",
        "//backends:op",
        "//backends/onednn:call_times",
        "//platform:host_info",
        "//platform:platform_info",
        "//platform:status_macros",
        "//platform:thread_pool",
        "//runtime:executor",
        "//runtime:graph",
        "//runtime:kernel_provider",
        "//tensor",
        "//tools/cli:plugin_path",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@google_benchmark//:benchmark",
        "@strake_sdks//:runtime_path",
    ],
)

strake_cc_binary(
    name = "soak",
    srcs = ["soak.cc"],
    data = ["//:plugins"],
    deps = [
        "//backends:loader",
        "//backends:op",
        "//platform:dtype",
        "//platform:status_macros",
        "//platform:thread_pool",
        "//platform/testing:resident_memory",
        "//runtime:executor",
        "//runtime:graph",
        "//runtime:kernel_provider",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "//tools/cli:plugin_path",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
        "@strake_sdks//:runtime_path",
    ],
)

strake_cc_library(
    name = "launch_opencl",
    srcs = ["launch_opencl.cc"],
    data = ["//:plugins"],
    defines = ["STRAKE_HAS_OPENCL"],
    deps = [
        ":comparison",
        ":launch_cases",
        "//backends:backend",
        "//backends:loader",
        "//backends/opencl:driver",
        "//platform:status_macros",
        "//tensor:memory",
        "//tools/cli:plugin_path",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@google_benchmark//:benchmark",
        "@strake_sdks//:runtime_path",
    ],
)
