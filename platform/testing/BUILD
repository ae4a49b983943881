load("//tools:defs.bzl", "INTERNAL", "strake_cc_library")

package(
    default_testonly = True,
    default_visibility = INTERNAL,
)

strake_cc_library(
    name = "file_size_limit",
    hdrs = ["file_size_limit.h"],
    deps = ["@googletest//:gtest"],
)

strake_cc_library(
    name = "heap_counter",
    srcs = ["heap_counter.cc"],
    hdrs = ["heap_counter.h"],
    copts = ["-fexceptions"],
    deps = ["@abseil-cpp//absl/base:config"],
    alwayslink = True,
)

strake_cc_library(
    name = "heap_failure",
    hdrs = ["heap_failure.h"],
    deps = [
        ":heap_counter",
        ":unwinding",
        "@abseil-cpp//absl/functional:function_ref",
        "@googletest//:gtest",
    ],
)

strake_cc_library(
    name = "public_data",
    srcs = ["public_data.cc"],
    hdrs = ["public_data.h"],
    deps = ["@abseil-cpp//absl/log:absl_check"],
)

strake_cc_library(
    name = "recording_observer",
    hdrs = ["recording_observer.h"],
    deps = [
        "//platform:observer",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "resident_memory",
    testonly = False,  # Benchmarks use it.
    hdrs = ["resident_memory.h"],
)

strake_cc_library(
    name = "status",
    hdrs = ["status.h"],
    deps = [
        "//platform:status_macros",
        "@abseil-cpp//absl/status:status_matchers",
        "@googletest//:gtest",
    ],
)

strake_cc_library(
    name = "subprocess",
    srcs = ["subprocess.cc"],
    hdrs = ["subprocess.h"],
    deps = [
        ":temp_dir",
        "@abseil-cpp//absl/log:absl_check",
    ],
)

strake_cc_library(
    name = "temp_dir",
    srcs = ["temp_dir.cc"],
    hdrs = ["temp_dir.h"],
    deps = [
        "//platform/internal:file",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/status:statusor",
        "@googletest//:gtest",
    ],
)

strake_cc_library(
    name = "unwinding",
    srcs = ["unwinding.cc"],
    hdrs = ["unwinding.h"],
)

strake_cc_library(
    name = "retype",
    testonly = True,
    srcs = ["retype.cc"],
    hdrs = ["retype.h"],
    implementation_deps = ["@abseil-cpp//absl/strings"],
    visibility = ["//platform:__pkg__"],
)
