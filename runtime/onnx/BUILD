load("//tools:defs.bzl", "PUBLIC", "strake_cc_library", "strake_cc_test")

strake_cc_library(
    name = "translator",
    srcs = [
        "external_data.cc",
        "messages.cc",
        "translator.cc",
    ],
    hdrs = [
        "external_data.h",
        "messages.h",
        "translator.h",
    ],
    copts = ["-fexceptions"],  # protozero throws.
    implementation_deps = [
        "//platform:status_macros",
        "//platform/internal:file",
        "//runtime/internal:quoted",
        "@abseil-cpp//absl/algorithm:container",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/hash",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
        "@protozero",
    ],
    deps = [
        "//backends:op",
        "//backends/ops",
        "//platform:dtype",
        "//runtime:graph",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "importer",
    srcs = ["importer.cc"],
    hdrs = ["importer.h"],
    copts = ["-fexceptions"],
    implementation_deps = [
        ":translator",
        "//backends/ops",
        "//platform:status_macros",
        "//platform/internal:byte_size",
        "//platform/internal:file",
        "@abseil-cpp//absl/algorithm:container",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
        "@protozero",
    ],
    visibility = PUBLIC,
    deps = [
        "//runtime:graph",
        "//tensor",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "importer_test",
    srcs = [
        "external_data_test.cc",
        "importer_test.cc",
        "operators_test.cc",
        "vendor_operators_test.cc",
    ],
    data = ["//:plugins"],
    deps = [
        ":importer",
        "//backends:op",
        "//backends/ops",
        "//platform:dtype",
        "//platform/testing:temp_dir",
        "//runtime:executor",
        "//runtime:graph",
        "//runtime/testing:graph_runs",
        "//runtime/testing:onnx_writer",
        "//tensor",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_test(
    name = "public_models_test",
    size = "medium",
    srcs = ["public_models_test.cc"],
    data = ["//:plugins"],
    tags = ["public_data"],
    deps = [
        ":importer",
        "//backends:loader",
        "//platform:dtype",
        "//platform:status_macros",
        "//platform/testing:public_data",
        "//runtime:executor",
        "//runtime:graph",
        "//runtime/testing:graph_runs",
        "//tensor",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@strake_sdks//:runtime_path",
    ],
)
