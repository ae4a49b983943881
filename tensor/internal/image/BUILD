load("//tools:defs.bzl", "strake_cc_library")

package(default_visibility = ["//tensor:__pkg__"])

strake_cc_library(
    name = "frame",
    srcs = ["frame.cc"],
    hdrs = ["frame.h"],
    implementation_deps = [
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        "//tensor:image_options",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "kernels",
    srcs = ["row_kernels.cc"],
    hdrs = [
        "area_kernel-inl.h",
        "kernels.h",
        "sampling.h",
        "vectors-inl.h",
    ],
    implementation_deps = [
        "//tensor/internal/copy:kernel_interface",
        "//tensor/internal/copy:simd_kernels",
        "//tensor/internal/copy:simd_targets",
        "@highway//:hwy",
    ],
    # Highway has it include itself once for every target.
    textual_hdrs = ["row_kernels.cc"],
    visibility = ["//visibility:private"],
    deps = [":frame"],
)

strake_cc_library(
    name = "program",
    srcs = [
        "column_filter.cc",
        "program.cc",
        "recipe.cc",
        "strip.cc",
        "tiles.cc",
    ],
    hdrs = [
        "column_filter.h",
        "program.h",
        "recipe.h",
        "strip.h",
        "tiles.h",
    ],
    implementation_deps = [
        "//platform:dtype",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//tensor/internal:layout_digits",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":frame",
        ":kernels",
        "//platform:parallel_for",
        "//tensor:copy_plan",
        "//tensor:image_options",
        "//tensor:layout",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "image_checker",
    testonly = True,
    srcs = ["image_checker.cc"],
    hdrs = ["image_checker.h"],
    implementation_deps = [
        "//platform:dtype",
        "//tensor:copy_plan",
        "@abseil-cpp//absl/log:absl_check",
    ],
    deps = [
        "//platform:parallel_for",
        "//tensor:image_plan",
        "//tensor:layout",
    ],
)
