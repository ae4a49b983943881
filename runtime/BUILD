load("//tools:defs.bzl", "PUBLIC", "strake_cc_library", "strake_cc_test")

strake_cc_library(
    name = "registered_kernel",
    hdrs = ["registered_kernel.h"],
    visibility = ["//runtime/internal:__pkg__"],
)

strake_cc_library(
    name = "kernel_registry",
    srcs = [
        "kernel_registry.cc",
        "kernel_scope.cc",
    ],
    hdrs = ["kernel_registry.h"],
    implementation_deps = [
        "//platform:status_macros",
        "//runtime/internal:kernel_entry",
        "//runtime/internal:kernel_index",
        "//runtime/internal:kernel_table",
        "//runtime/internal:pending_loads",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":registered_kernel",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "kernel_registry_test",
    srcs = [
        "kernel_registry_test.cc",
        "kernel_scope_test.cc",
    ],
    deps = [
        ":kernel_registry",
        "//platform/testing:heap_counter",
        "//platform/testing:heap_failure",
        "//platform/testing:unwinding",
        "//runtime/testing:checking_driver",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "kernel_registry_threads_test",
    srcs = ["kernel_registry_threads_test.cc"],
    deps = [
        ":kernel_registry",
        "//runtime/testing:checking_driver",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "kernel_cache",
    srcs = ["kernel_cache.cc"],
    hdrs = ["kernel_cache.h"],
    implementation_deps = [
        "//platform:status_macros",
        "//platform/internal:file",
        "//runtime/internal:cache_entry",
        "//runtime/internal:cache_folder",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "kernel_cache_test",
    srcs = [
        "kernel_cache_disk_test.cc",
        "kernel_cache_sharing_test.cc",
        "kernel_cache_test.cc",
    ],
    linkopts = ["-Wl,--wrap=close"],
    deps = [
        ":kernel_cache",
        "//platform/testing:file_size_limit",
        "//platform/testing:heap_failure",
        "//platform/testing:temp_dir",
        "//runtime/internal:cache_entry",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "kernel_provider",
    srcs = ["kernel_provider.cc"],
    hdrs = ["kernel_provider.h"],
    implementation_deps = [
        "//platform:fingerprint",
        "//platform:status_macros",
        "//platform/internal:system",
        "//tensor:layout",
        "@abseil-cpp//absl/hash",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":kernel_cache",
        ":kernel_registry",
        "//backends:backend",
        "//platform:observer",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "kernel_provider_test",
    srcs = ["kernel_provider_test.cc"],
    deps = [
        ":kernel_cache",
        ":kernel_provider",
        "//backends:backend",
        "//backends:op",
        "//backends:plugin_abi",
        "//backends/testing:fake_driver",
        "//platform:platform_info",
        "//platform/testing:recording_observer",
        "//platform/testing:temp_dir",
        "//tensor",
        "//tensor:layout",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_test(
    name = "fork_test",
    size = "medium",
    srcs = ["fork_test.cc"],
    data = ["//:plugins"],
    deps = [
        ":executor",
        ":graph",
        ":kernel_provider",
        "//backends:backend",
        "//backends:loader",
        "//backends:op",
        "//platform:status_macros",
        "//platform:thread_pool",
        "//runtime/testing:graph_runs",
        "//tensor",
        "@abseil-cpp//absl/base:config",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
        "@strake_sdks//:runtime_path",
    ],
)

strake_cc_test(
    name = "heap_failure_test",
    srcs = ["heap_failure_test.cc"],
    data = ["//:plugins"],
    deps = [
        ":executor",
        ":graph",
        ":kernel_provider",
        "//backends:backend",
        "//backends:loader",
        "//backends:op",
        "//platform:dtype",
        "//platform/testing:heap_failure",
        "//runtime/testing:graph_runs",
        "//tensor",
        "//tensor:copy",
        "//tensor:layout",
        "//tensor:sim_memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "graph",
    srcs = [
        "graph.cc",
    ],
    hdrs = [
        "graph.h",
    ],
    implementation_deps = [
        "//backends/ops",
        "//platform:status_macros",
        "//runtime/internal:quoted",
        "//tensor:memory",
        "@abseil-cpp//absl/algorithm:container",
        "@abseil-cpp//absl/hash",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        "//backends:op",
        "//platform:dtype",
        "//tensor",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "graph_test",
    srcs = ["graph_test.cc"],
    deps = [
        ":graph",
        "//backends:op",
        "//platform:dtype",
        "//tensor",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "plan_types",
    hdrs = [
        "plan_options.h",
        "plan_step.h",
    ],
    visibility = ["//runtime:__subpackages__"],
    deps = [
        ":kernel_provider",
        "//platform:observer",
        "//platform:parallel_for",
        "//tensor:layout",
        "//tensor:memory",
    ],
)

strake_cc_library(
    name = "executor",
    srcs = [
        "execution_context.cc",
        "plan.cc",
    ],
    hdrs = ["executor.h"],
    implementation_deps = [
        "//backends:backend",
        "//backends/builtin",
        "//platform:dtype",
        "//platform:number",
        "//platform:observer",
        "//platform:status_macros",
        "//platform/internal:byte_size",
        "//platform/internal:checked_math",
        "//runtime/internal:quoted",
        "//runtime/internal/plan:lowering",
        "//runtime/internal/plan:program",
        "//runtime/internal/plan:queues",
        "//tensor:bound_copy",
        "//tensor:copy",
        "//tensor:copy_plan",
        "//tensor:layout",
        "//tensor:memory",
        "//tensor/internal:kept_copy",
        "@abseil-cpp//absl/algorithm:container",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":graph",
        ":plan_types",
        "//backends:op",
        "//tensor",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_test(
    name = "executor_test",
    srcs = [
        "executor_backends_test.cc",
        "executor_control_test.cc",
        "executor_devices_test.cc",
        "executor_subgraphs_test.cc",
        "executor_test.cc",
    ],
    data = ["//:plugins"],
    deps = [
        ":executor",
        ":graph",
        ":kernel_cache",
        ":kernel_provider",
        "//backends:backend",
        "//backends:op",
        "//backends:reference",
        "//backends:subgraph",
        "//platform:dtype",
        "//platform:status_macros",
        "//platform/testing:recording_observer",
        "//platform/testing:temp_dir",
        "//runtime/testing:graph_runs",
        "//tensor",
        "//tensor:copy",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
        "@strake_sdks//:runtime_path",
    ],
)
