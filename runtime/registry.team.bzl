"""Targets."""

load("//tools:defs.bzl", "INTERNAL", "PUBLIC", "strake_cc_binary", "strake_cc_library", "strake_cc_test")

def targets():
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
            "//platform/internal:status_macros",
            "//runtime/internal:kernel_entry",
            "//runtime/internal:kernel_index",
            "//runtime/internal:kernel_table",
            "//runtime/internal:pending_loads",
            "@abseil-cpp//absl/cleanup",
            "@abseil-cpp//absl/container:flat_hash_map",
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
            "//runtime/testing:checking_driver",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ],
    )

    strake_cc_test(
        name = "kernel_registry_threads_test",
        srcs = ["kernel_registry_threads_test.cc"],
        tags = ["threads"],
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
            "//platform/internal:file",
            "//platform/internal:status_macros",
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
        tags = ["threads"],
        deps = [
            ":kernel_cache",
            "//platform/testing:file_size_limit",
            "//platform/testing:temp_dir",
            "//runtime/internal:cache_entry",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
        ],
    )
