"""Targets."""

load("//tools:defs.bzl", "INTERNAL", "strake_cc_library")

def targets():
    strake_cc_library(
        name = "layout_digits",
        hdrs = ["layout_digits.h"],
        visibility = ["//tensor:__pkg__"],
        deps = ["@abseil-cpp//absl/container:inlined_vector"],
    )

    strake_cc_library(
        name = "layout_tag",
        srcs = ["layout_tag.cc"],
        hdrs = ["layout_tag.h"],
        visibility = INTERNAL,
        deps = [
            "//platform:dtype",
            "//platform/internal:checked_math",
            "//platform/internal:status_macros",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
            "@abseil-cpp//absl/types:span",
        ],
    )

    strake_cc_library(
        name = "npy_header",
        srcs = ["npy_header.cc"],
        hdrs = ["npy_header.h"],
        implementation_deps = [
            "//platform/internal:checked_math",
            "//platform/internal:status_macros",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/strings",
        ],
        visibility = INTERNAL,
        deps = [
            "//platform:dtype",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/types:span",
        ],
    )

    strake_cc_library(
        name = "npy_array",
        srcs = ["npy_array.cc"],
        hdrs = ["npy_array.h"],
        implementation_deps = [
            "//platform/internal:checked_math",
            "//platform/internal:status_macros",
            "@abseil-cpp//absl/strings",
        ],
        visibility = INTERNAL,
        deps = [
            ":npy_header",
            "//platform/internal:file",
            "//tensor:memory",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ],
    )

    strake_cc_library(
        name = "npy_tensor",
        srcs = ["npy_tensor.cc"],
        hdrs = ["npy_tensor.h"],
        implementation_deps = [
            ":npy_header",
            "//platform/internal:checked_math",
            "//platform/internal:status_macros",
            "//tensor:copy",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/strings",
        ],
        visibility = INTERNAL,
        deps = [
            ":npy_array",
            "//platform:dtype",
            "//tensor:layout",
            "//tensor:memory",
            "//tensor:tensor",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/types:span",
        ],
    )
