load("//tools:defs.bzl", "INTERNAL", "NEEDS_LINUX", "PUBLIC", "UNOPTIMISED", "strake_cc_library", "strake_cc_test")

strake_cc_library(
    name = "platform_json",
    srcs = ["platform_json.cc"],
    hdrs = ["platform_json.h"],
    copts = UNOPTIMISED,
    implementation_deps = [
        "//platform/internal/description:field_value",
        "//platform/internal/description:schema",
        "//platform/internal/description:values",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/strings",
        "@nlohmann_json//:json",
    ],
    deps = ["//platform:platform_info"],
)

strake_cc_library(
    name = "platform_report",
    srcs = ["platform_report.cc"],
    hdrs = ["platform_report.h"],
    copts = UNOPTIMISED,
    implementation_deps = [
        "//platform:fingerprint",
        "//platform/internal:byte_size",
        "//platform/internal:printable",
        "//platform/internal/description:field_value",
        "//platform/internal/description:schema",
        "//platform/internal/description:values",
        "@abseil-cpp//absl/strings",
    ],
    deps = ["//platform:platform_info"],
)

strake_cc_library(
    name = "platform_command",
    srcs = ["platform_command.cc"],
    hdrs = ["platform_command.h"],
    copts = UNOPTIMISED,
    implementation_deps = [
        ":platform_json",
        ":platform_report",
        "//platform:host_info",
        "//platform:platform_catalog",
        "//platform:platform_info",
        "//platform:status_macros",
        "//platform/internal/description:folder",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
    visibility = INTERNAL,
    deps = [":command"],
)

strake_cc_test(
    name = "platform_command_test",
    srcs = ["platform_command_test.cc"],
    data = ["//examples/platform:Kestrel2.ini"],
    deps = [
        ":platform_command",
        "//platform/testing:temp_dir",
        "//tools/cli/testing:run_command",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "layout_command",
    srcs = ["layout_command.cc"],
    hdrs = ["layout_command.h"],
    implementation_deps = [
        "//platform:dtype",
        "//platform:fingerprint",
        "//platform:status_macros",
        "//platform/internal:byte_size",
        "//tensor:copy_plan",
        "//tensor:layout",
        "//tensor/internal:layout_tag",
        "//tensor/internal:npy_header",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
    visibility = INTERNAL,
    deps = [
        ":command",
    ],
)

strake_cc_test(
    name = "layout_command_test",
    srcs = ["layout_command_test.cc"],
    deps = [
        ":layout_command",
        "//platform:fingerprint",
        "//tensor:copy_plan",
        "//tensor:layout",
        "//tools/cli/testing:run_command",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "tensor_file",
    srcs = ["tensor_file.cc"],
    hdrs = ["tensor_file.h"],
    implementation_deps = [
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//platform/internal:file",
        "//tensor:memory",
        "//tensor:tensor_file",
        "//tensor/internal:layout_tag",
        "//tensor/internal:npy_array",
        "//tensor/internal:npy_header",
        "//tensor/internal:npy_tensor",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        "//platform:dtype",
        "//tensor",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "convert_options",
    srcs = ["convert_options.cc"],
    hdrs = ["convert_options.h"],
    copts = UNOPTIMISED,
    implementation_deps = [
        ":command",
        "//platform:status_macros",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        "//platform:dtype",
        "//tensor:copy_plan",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "convert_command",
    srcs = [
        "convert_command.cc",
        "convert_model.cc",
        "convert_tensor.cc",
    ],
    hdrs = [
        "convert_command.h",
        "convert_model.h",
        "convert_tensor.h",
    ],
    copts = UNOPTIMISED,
    implementation_deps = [
        ":convert_options",
        ":tensor_file",
        "//platform:status_macros",
        "//platform/internal:byte_size",
        "//platform/internal:printable",
        "//tensor:copy",
        "//tensor:layout",
        "//tensor:memory",
        "//tensor:quantized_formats",
        "//tensor:quantized_layout",
        "//tensor/internal/weights:headers",
        "@abseil-cpp//absl/strings",
    ],
    visibility = INTERNAL,
    deps = [
        ":command",
        "//platform:dtype",
        "//tensor",
        "//tensor:copy_plan",
        "//tensor:quantized_blocks",
        "//tensor:quantized_tensor",
        "//tensor:tensor_file",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "convert_command_test",
    srcs = [
        "convert_command_test.cc",
        "convert_weights_test.cc",
    ],
    deps = [
        ":convert_command",
        "//platform/testing:temp_dir",
        "//tensor/internal/weights:test_files",
        "//tools/cli/testing:run_command",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "tensors_command",
    srcs = ["tensors_command.cc"],
    hdrs = ["tensors_command.h"],
    copts = UNOPTIMISED,
    implementation_deps = [
        "//platform:status_macros",
        "//platform/internal:byte_size",
        "//platform/internal:printable",
        "//tensor:layout",
        "//tensor:tensor_file",
        "//tensor/internal/weights:headers",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
    visibility = INTERNAL,
    deps = [":command"],
)

strake_cc_test(
    name = "tensors_command_test",
    srcs = ["tensors_command_test.cc"],
    deps = [
        ":tensors_command",
        "//platform/testing:temp_dir",
        "//tensor/internal/weights:test_files",
        "//tools/cli/testing:run_command",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "image_command",
    srcs = [
        "image_command.cc",
        "image_options.cc",
    ],
    hdrs = [
        "image_command.h",
        "image_options.h",
    ],
    copts = UNOPTIMISED,
    implementation_deps = [
        ":tensor_file",
        "//platform:dtype",
        "//platform:status_macros",
        "//platform/internal:file",
        "//platform/internal:printable",
        "//tensor",
        "//tensor:copy_plan",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    visibility = INTERNAL,
    deps = [
        ":command",
        "//tensor:image_plan",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "image_command_test",
    srcs = ["image_command_test.cc"],
    deps = [
        ":image_command",
        "//platform/testing:temp_dir",
        "//tools/cli/testing:run_command",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "backends_command",
    srcs = ["backends_command.cc"],
    hdrs = ["backends_command.h"],
    copts = UNOPTIMISED,
    implementation_deps = [
        ":child_process",
        ":plugin_path",
        "//backends:backend",
        "//backends:default_loader",
        "//platform:platform_info",
        "//platform:status_macros",
        "//platform/internal:byte_size",
        "//platform/internal:printable",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/time",
        "@nlohmann_json//:json",
    ],
    visibility = INTERNAL,
    deps = [":command"],
)

strake_cc_test(
    name = "backends_command_test",
    srcs = ["backends_command_test.cc"],
    data = [
        "//backends/testing:journal_plugins",
        "//examples/plugin:starter",
    ],
    deps = [
        ":backends_command",
        "//platform/testing:temp_dir",
        "//tools/cli/testing:run_command",
        "@nlohmann_json//:json",
    ],
)

strake_cc_library(
    name = "plan_report",
    srcs = ["plan_report.cc"],
    hdrs = ["plan_report.h"],
    copts = UNOPTIMISED,
    implementation_deps = [
        "//tensor:layout",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
        "@nlohmann_json//:json",
    ],
    deps = ["//runtime:executor"],
)

strake_cc_library(
    name = "backend_flags",
    srcs = ["backend_flags.cc"],
    hdrs = ["backend_flags.h"],
    implementation_deps = [
        ":plugin_path",
        "//backends:backend",
        "//backends:loader",
        "//platform:host_info",
        "//platform:platform_info",
        "//platform:status_macros",
        "//platform:thread_pool",
        "//platform/internal:printable",
        "//runtime:kernel_cache",
        "//runtime:kernel_provider",
        "//runtime/internal:quoted",
        "@abseil-cpp//absl/algorithm:container",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":command",
        "//platform:observer",
        "//runtime:executor",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "run_command",
    srcs = ["run_command.cc"],
    hdrs = ["run_command.h"],
    implementation_deps = [
        ":backend_flags",
        ":plan_report",
        ":tensor_file",
        "//backends/ops",
        "//platform:dtype",
        "//platform:status_macros",
        "//platform:trace_observer",
        "//platform/internal:byte_size",
        "//platform/internal:file",
        "//platform/internal:printable",
        "//runtime:executor",
        "//runtime:graph",
        "//runtime/internal:quoted",
        "//runtime/onnx:importer",
        "//tensor",
        "//tensor:layout",
        "//tensor:npy",
        "//tensor/internal:npy_header",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
    visibility = INTERNAL,
    deps = [":command"],
)

strake_cc_test(
    name = "run_command_test",
    srcs = ["run_command_test.cc"],
    data = [
        "//:plugins",
        "//examples/npu",
    ],
    deps = [
        ":run_command",
        "//platform/testing:temp_dir",
        "//runtime/testing:graph_runs",
        "//runtime/testing:onnx_writer",
        "//tensor",
        "//tensor:npy",
        "//tools/cli/testing:run_command",
        "@nlohmann_json//:json",
    ],
)

strake_cc_library(
    name = "command",
    srcs = ["command.cc"],
    hdrs = ["command.h"],
    # It runs once, and optimising CLI11 takes longer than the rest of a layer.
    copts = UNOPTIMISED + ["-fexceptions"],
    implementation_deps = [
        ":printable_stream",
        "//platform/internal:printable",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:cord",
        "@cli11",
    ],
    visibility = PUBLIC,
    deps = ["@abseil-cpp//absl/status"],
)

strake_cc_test(
    name = "command_test",
    srcs = ["command_test.cc"],
    deps = [
        ":command",
        "//tools/cli/testing:run_command",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_library(
    name = "printable_stream",
    srcs = ["printable_stream.cc"],
    hdrs = ["printable_stream.h"],
    implementation_deps = ["//platform/internal:printable"],
)

strake_cc_library(
    name = "plugin_path",
    srcs = ["plugin_path.cc"],
    hdrs = ["plugin_path.h"],
    target_compatible_with = NEEDS_LINUX,
    visibility = PUBLIC,
    deps = ["@abseil-cpp//absl/strings"],
)

strake_cc_library(
    name = "child_process",
    srcs = ["child_process.cc"],
    hdrs = ["child_process.h"],
    copts = UNOPTIMISED,
    implementation_deps = [
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    target_compatible_with = NEEDS_LINUX,
    deps = [
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/time",
    ],
)

strake_cc_library(
    name = "conformance_command",
    srcs = ["conformance_command.cc"],
    hdrs = ["conformance_command.h"],
    copts = UNOPTIMISED,
    implementation_deps = [
        ":child_process",
        ":plugin_path",
        "//backends:backend",
        "//backends:conformance",
        "//backends:default_loader",
        "//platform:platform_info",
        "//platform:status_macros",
        "//platform:thread_pool",
        "//platform/internal:file",
        "//platform/internal:printable",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/time",
    ],
    visibility = INTERNAL,
    deps = [":command"],
)

strake_cc_test(
    name = "conformance_command_test",
    srcs = ["conformance_command_test.cc"],
    data = [
        "//backends/testing/faulty",
        "//examples/platform:Kestrel2.ini",
    ],
    deps = [
        ":conformance_command",
        "//platform/testing:temp_dir",
        "//tools/cli/testing:run_command",
    ],
)
