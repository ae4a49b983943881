load("//tools:defs.bzl", "INTERNAL", "NEEDS_POSIX", "strake_cc_library", "strake_cc_test")

strake_cc_library(
    name = "system",
    srcs = ["system.cc"],
    hdrs = ["system.h"],
    target_compatible_with = NEEDS_POSIX,
    visibility = INTERNAL,
)

strake_cc_library(
    name = "spin_lock",
    srcs = ["spin_lock.cc"],
    hdrs = ["spin_lock.h"],
    visibility = INTERNAL,
)

strake_cc_library(
    name = "usable_cores",
    srcs = ["usable_cores.cc"],
    hdrs = ["usable_cores.h"],
    implementation_deps = [
        ":checked_math",
        ":system",
        "@abseil-cpp//absl/strings",
    ],
    visibility = INTERNAL,
)

strake_cc_test(
    name = "usable_cores_test",
    srcs = ["usable_cores_test.cc"],
    deps = [
        ":usable_cores",
        "//platform/testing:temp_dir",
    ],
)

strake_cc_library(
    name = "byte_size",
    srcs = ["byte_size.cc"],
    hdrs = ["byte_size.h"],
    visibility = INTERNAL,
    deps = ["@abseil-cpp//absl/strings"],
)

strake_cc_library(
    name = "checked_math",
    hdrs = ["checked_math.h"],
    visibility = INTERNAL,
)

strake_cc_library(
    name = "file",
    srcs = ["file.cc"],
    hdrs = ["file.h"],
    target_compatible_with = NEEDS_POSIX,
    visibility = INTERNAL,
    deps = [
        ":byte_size",
        "//platform:status_macros",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "printable",
    srcs = ["printable.cc"],
    hdrs = ["printable.h"],
    implementation_deps = ["@abseil-cpp//absl/strings"],
    visibility = INTERNAL,
)

strake_cc_test(
    name = "printable_test",
    srcs = ["printable_test.cc"],
    deps = [":printable"],
)

strake_cc_library(
    name = "process_mark",
    srcs = ["process_mark.cc"],
    hdrs = ["process_mark.h"],
    linkopts = ["-pthread"],
    visibility = INTERNAL,
)

strake_cc_test(
    name = "checked_math_test",
    srcs = ["checked_math_test.cc"],
    deps = [":checked_math"],
)

strake_cc_test(
    name = "file_test",
    srcs = ["file_test.cc"],
    deps = [
        ":byte_size",
        ":file",
        "//platform/testing:file_size_limit",
        "//platform/testing:temp_dir",
        "@abseil-cpp//absl/status",
    ],
)
