load("//tools:defs.bzl", "PUBLIC", "strake_cc_library", "strake_cc_test")
load("//tools:plugin.bzl", "strake_plugin")

strake_plugin(
    name = "onednn",
    srcs = ["onednn.cc"],
    hdrs = ["onednn.h"],
    # OpenMP's threads outlive the backend.
    nodelete = True,
    visibility = PUBLIC,
    deps = [
        ":call",
        ":call_times",
        ":format",
        ":threads",
        "//backends:plugin_abi",
        "//backends/internal/plugin",
        "//platform:status_macros",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@strake_sdks//:onednn",
    ],
)

strake_cc_library(
    name = "call",
    srcs = ["call.cc"],
    hdrs = ["call.h"],
    copts = ["-fexceptions"],  # oneDNN's C++ interface throws.
    implementation_deps = [
        "//backends:op",
        "//platform:dtype",
        "//platform:status_macros",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":exact_maximum",
        ":format",
        "//backends/internal/plugin",
        "@abseil-cpp//absl/status:statusor",
        "@strake_sdks//:onednn",
    ],
)

strake_cc_library(
    name = "call_times",
    hdrs = ["call_times.h"],
    visibility = PUBLIC,
)

strake_cc_library(
    name = "exact_maximum",
    srcs = ["exact_maximum.cc"],
    hdrs = ["exact_maximum.h"],
    implementation_deps = [
        ":threads",
        "//backends:reference",
        "//platform:status_macros",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        "//backends:op",
        "//backends/internal/plugin",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "format",
    srcs = ["format.cc"],
    hdrs = ["format.h"],
    implementation_deps = [
        "//platform:dtype",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        "//tensor:layout",
        "@strake_sdks//:onednn",
    ],
)

strake_cc_library(
    name = "threads",
    srcs = ["threads.cc"],
    hdrs = ["threads.h"],
    deps = ["@abseil-cpp//absl/functional:function_ref"],
)

strake_cc_test(
    name = "onednn_test",
    srcs = ["onednn_test.cc"],
    data = [":onednn"],
    deps = [
        ":call_times",
        "//backends:backend",
        "//backends:loader",
        "//backends:op",
        "//backends:reference",
        "//backends/testing:expect_conformance",
        "//platform:dtype",
        "//platform/testing:status",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@strake_sdks//:runtime_path",
    ],
)
