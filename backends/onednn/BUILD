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
        ":format",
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
        "fusion.cc",
        "threads.cc",
    ],
    hdrs = [
        "call.h",
        "exact_maximum.h",
        "fusion.h",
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
        ":format",
        "//backends:op",
        "//backends:subgraph",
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

strake_cc_library(
    name = "format",
    srcs = ["format.cc"],
    hdrs = ["format.h"],
    copts = ["-fexceptions"],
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
    name = "memory_desc",
    srcs = ["memory_desc.cc"],
    hdrs = ["memory_desc.h"],
    copts = ["-fexceptions"],
    implementation_deps = [
        ":format",
        "//platform:dtype",
        "//platform:status_macros",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        "//tensor:layout",
        "@abseil-cpp//absl/status:statusor",
        "@strake_sdks//:onednn",
    ],
)

strake_cc_test(
    name = "memory_desc_test",
    srcs = ["memory_desc_test.cc"],
    deps = [
        ":memory_desc",
        "//platform:dtype",
        "//tensor:copy_plan",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@strake_sdks//:onednn",
        "@strake_sdks//:runtime_path",
    ],
)
