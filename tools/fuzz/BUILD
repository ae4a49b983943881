load("//tools:defs.bzl", "strake_cc_binary", "strake_cc_library", "strake_cc_test")

strake_cc_library(
    name = "targets",
    srcs = [
        "cache_entry.cc",
        "layouts.cc",
        "npy.cc",
        "onnx.cc",
        "platform_text.cc",
        "weight_files.cc",
    ],
    hdrs = [
        "memory_file.h",
        "targets.h",
    ],
    deps = [
        "//backends:loader",
        "//backends/cpu:cpu_static",
        "//platform:dtype",
        "//platform:platform_info",
        "//platform:status_macros",
        "//runtime:executor",
        "//runtime:graph",
        "//runtime:kernel_provider",
        "//runtime/internal:cache_entry",
        "//runtime/onnx:importer",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "//tensor:npy",
        "//tensor:quantized_tensor",
        "//tensor:tensor_file",
        "//tensor/internal/weights:headers",
        "@abseil-cpp//absl/log:absl_check",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

# These need --config=fuzz; see CONTRIBUTING.md.
[
    strake_cc_binary(
        name = name + "_fuzzer",
        srcs = ["libfuzzer_entry.cc"],
        linkopts = ["-fsanitize=fuzzer"],
        local_defines = ["STRAKE_FUZZ_TARGET=" + name.title().replace("_", "")],
        tags = ["manual"],
        deps = [":targets"],
    )
    for name in [
        "cache_entry",
        "gguf",
        "layout_text",
        "npy",
        "onnx",
        "platform_text",
        "safetensors",
        "serialised_layout",
        "shard_index",
    ]
]

strake_cc_test(
    name = "corpus_test",
    srcs = ["corpus_test.cc"],
    data = glob(["corpus/**"]),
    deps = [
        ":targets",
        "//platform/internal:file",
        "@abseil-cpp//absl/strings",
    ],
)
