load("//tools:defs.bzl", "INTERNAL", "PUBLIC", "strake_cc_binary", "strake_cc_library", "strake_cc_test")
load(":copy.team.bzl", copy_targets = "targets")
load(":platform.team.bzl", platform_targets = "targets")

platform_targets()

copy_targets()

strake_cc_library(
    name = "dtype",
    srcs = ["dtype.cc"],
    hdrs = ["dtype.h"],
    visibility = PUBLIC,
    deps = [
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "fingerprint",
    srcs = ["fingerprint.cc"],
    hdrs = ["fingerprint.h"],
    implementation_deps = [
        "@abseil-cpp//absl/strings",
        "@xxhash",
    ],
    visibility = PUBLIC,
)

strake_cc_library(
    name = "parallel_for",
    hdrs = ["parallel_for.h"],
    visibility = PUBLIC,
    deps = ["@abseil-cpp//absl/functional:function_ref"],
)

strake_cc_test(
    name = "dtype_test",
    srcs = ["dtype_test.cc"],
    deps = [
        ":dtype",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_test(
    name = "fingerprint_test",
    srcs = ["fingerprint_test.cc"],
    deps = [":fingerprint"],
)
