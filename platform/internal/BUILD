load("//tools:defs.bzl", "INTERNAL", "strake_cc_library", "strake_cc_test")
load(":copy.team.bzl", copy_targets = "targets")
load(":platform.team.bzl", platform_targets = "targets")
load(":registry.team.bzl", registry_targets = "targets")

platform_targets()

registry_targets()

copy_targets()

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
    visibility = INTERNAL,
    deps = [
        ":byte_size",
        ":status_macros",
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

strake_cc_library(
    name = "status_macros",
    srcs = ["status_macros.cc"],
    hdrs = ["status_macros.h"],
    visibility = INTERNAL,
    deps = [
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:cord",
    ],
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
