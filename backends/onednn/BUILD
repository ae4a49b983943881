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
        ":call_times",
        ":calls",
        "//backends:plugin_abi",
        "//backends/sdk",
        "//platform:status_macros",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@strake_sdks//:onednn",
    ],
)

strake_cc_library(
    name = "calls",
    srcs = [
        "call.cc",
        "exact_maximum.cc",
        "format.cc",
        "threads.cc",
    ],
    hdrs = [
        "call.h",
        "exact_maximum.h",
        "format.h",
        "threads.h",
    ],
    copts = ["-fexceptions"],  # oneDNN's C++ interface throws.
    implementation_deps = [
        "//backends:reference",
        "//platform:dtype",
        "//platform:status_macros",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        "//backends:op",
        "//backends/sdk",
        "//tensor:layout",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@strake_sdks//:onednn",
    ],
)

strake_cc_library(
    name = "call_times",
    hdrs = ["call_times.h"],
    visibility = PUBLIC,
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
        "//backends/sdk:check_conformance",
        "//platform:dtype",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@strake_sdks//:runtime_path",
    ],
)
