load("//tools:defs.bzl", "INTERNAL", "NEEDS_POSIX", "strake_cc_library")

package(default_visibility = INTERNAL)

strake_cc_library(
    name = "headers",
    srcs = [
        "gguf.cc",
        "header.cc",
        "json.cc",
        "model.cc",
        "safetensors.cc",
    ],
    hdrs = [
        "gguf.h",
        "header.h",
        "json.h",
        "model.h",
        "safetensors.h",
    ],
    implementation_deps = [
        "//platform:dtype",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//platform/internal:printable",
        "//tensor:quantized_blocks",
        "@abseil-cpp//absl/strings",
        "@nlohmann_json//:json",
    ],
    deps = [
        "//platform/internal:file",
        "//tensor:layout",
        "//tensor:tensor_file_info",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "mapped_file",
    srcs = ["mapped_file.cc"],
    hdrs = ["mapped_file.h"],
    implementation_deps = [
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    target_compatible_with = NEEDS_POSIX,
    deps = [
        "//platform/internal:file",
        "//tensor:memory",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "test_files",
    testonly = True,
    hdrs = ["test_files.h"],
)
