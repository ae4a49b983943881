load("//tools:defs.bzl", "INTERNAL", "strake_cc_library", "strake_cc_test")

strake_cc_library(
    name = "kernel_name",
    hdrs = ["kernel_name.h"],
    deps = [
        "@abseil-cpp//absl/hash",
        "@abseil-cpp//absl/numeric:int128",
    ],
)

strake_cc_library(
    name = "kernel_entry",
    hdrs = ["kernel_entry.h"],
    visibility = ["//runtime:__pkg__"],
    deps = [
        "//runtime:registered_kernel",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "kernel_index",
    srcs = ["kernel_index.cc"],
    hdrs = ["kernel_index.h"],
    visibility = ["//runtime:__pkg__"],
    deps = [
        ":kernel_entry",
        ":kernel_name",
    ],
)

strake_cc_test(
    name = "kernel_index_test",
    srcs = [
        "kernel_index_test.cc",
        "kernel_name_test.cc",
    ],
    deps = [
        ":kernel_entry",
        ":kernel_index",
        ":kernel_name",
    ],
)

strake_cc_library(
    name = "kernel_table",
    srcs = ["kernel_table.cc"],
    hdrs = ["kernel_table.h"],
    implementation_deps = [
        "//platform:status_macros",
        "@abseil-cpp//absl/cleanup",
    ],
    visibility = ["//runtime:__pkg__"],
    deps = [
        ":kernel_entry",
        ":kernel_index",
        "//platform/internal:spin_lock",
        "//platform/internal:system",
        "//runtime:registered_kernel",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "pending_loads",
    srcs = ["pending_loads.cc"],
    hdrs = ["pending_loads.h"],
    visibility = ["//runtime:__pkg__"],
    deps = [
        ":kernel_entry",
        ":kernel_table",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "cache_entry",
    srcs = ["cache_entry.cc"],
    hdrs = ["cache_entry.h"],
    visibility = [
        "//runtime:__subpackages__",
        "//tools/fuzz:__pkg__",
    ],
    deps = [
        "//platform:fingerprint",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "cache_folder",
    srcs = ["cache_folder.cc"],
    hdrs = ["cache_folder.h"],
    visibility = ["//runtime:__pkg__"],
    deps = [
        ":cache_entry",
        "//platform:fingerprint",
        "//platform:status_macros",
        "//platform/internal:file",
        "//platform/internal:system",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "quoted",
    hdrs = ["quoted.h"],
    visibility = INTERNAL,
    deps = ["@abseil-cpp//absl/strings"],
)
