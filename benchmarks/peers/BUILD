load("//tools:defs.bzl", "strake_cc_library", "strake_cc_test")

package(default_visibility = ["//benchmarks:__pkg__"])

config_setting(
    name = "enabled",
    define_values = {"strake_peers": "1"},
)

strake_cc_library(
    name = "image",
    srcs = [
        "image_libyuv.cc",
        "image_opencv.cc",
    ],
    defines = ["STRAKE_HEAVY_PEERS"],
    tags = ["manual"],
    deps = [
        "//benchmarks:image_contenders",
        "//platform:dtype",
        "//tensor:copy_plan",
        "//tensor:image_plan",
        "//tensor:layout",
        "@abseil-cpp//absl/log:absl_check",
        "@strake_peers//:libyuv",
        "@strake_peers//:opencv",
    ],
)

strake_cc_test(
    name = "image_opencv_test",
    srcs = ["image_opencv_test.cc"],
    tags = ["manual"],
    deps = [
        "//platform:dtype",
        "//tensor:image_plan",
        "//tensor:layout",
        "@strake_peers//:opencv",
    ],
)

strake_cc_library(
    name = "quantize",
    srcs = ["quantize_ggml.cc"],
    hdrs = ["quantize_ggml.h"],
    defines = ["STRAKE_HEAVY_PEERS"],
    tags = ["manual"],
    deps = [
        "//platform:dtype",
        "//tensor:quantized_layout",
        "@strake_peers//:ggml",
    ],
)

strake_cc_library(
    name = "image_copy",
    srcs = ["image_copy.cc"],
    hdrs = ["image_copy.h"],
    tags = ["manual"],
    deps = [
        "//benchmarks:copy_cases",
        "//platform:dtype",
        "//tensor/internal/copy:nest",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "copy",
    srcs = [
        "copy_libyuv.cc",
        "copy_opencv.cc",
    ],
    defines = ["STRAKE_HEAVY_PEERS"],
    tags = ["manual"],
    deps = [
        ":image_copy",
        "//benchmarks:copy_contenders",
        "//platform:dtype",
        "//platform:status_macros",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@strake_peers//:libyuv",
        "@strake_peers//:opencv",
    ],
)
