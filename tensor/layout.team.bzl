"""Targets."""

load("//tools:defs.bzl", "PUBLIC", "strake_cc_library", "strake_cc_test")

def targets():
    strake_cc_library(
        name = "layout",
        srcs = [
            "layout.cc",
            "layout_overlap.cc",
            "layout_serialize.cc",
            "layout_text.cc",
        ],
        hdrs = ["layout.h"],
        implementation_deps = [
            "//platform:fingerprint",
            "//platform/internal:checked_math",
            "//platform/internal:status_macros",
            "//tensor/internal:layout_digits",
            "//tensor/internal:layout_tag",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/strings",
        ],
        visibility = PUBLIC,
        deps = [
            "//platform:dtype",
            "@abseil-cpp//absl/container:inlined_vector",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/types:span",
        ],
    )

    strake_cc_test(
        name = "layout_test",
        srcs = [
            "layout_property_test.cc",
            "layout_test.cc",
            "layout_text_test.cc",
        ],
        deps = [
            ":layout",
            "//platform:dtype",
            "//platform:fingerprint",
            "//platform/testing:heap_counter",
            "@abseil-cpp//absl/hash",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
        ],
    )

    strake_cc_test(
        name = "layout_onednn_test",
        srcs = ["layout_onednn_test.cc"],
        deps = [
            ":layout",
            "//platform:dtype",
            "@abseil-cpp//absl/strings",
            "@strake_sdks//:onednn",
        ],
    )

    strake_cc_library(
        name = "npy",
        srcs = ["npy.cc"],
        hdrs = ["npy.h"],
        implementation_deps = [
            ":layout",
            ":memory",
            "//platform/internal:status_macros",
            "//tensor/internal:npy_array",
            "//tensor/internal:npy_header",
            "//tensor/internal:npy_tensor",
            "@abseil-cpp//absl/strings",
        ],
        visibility = PUBLIC,
        deps = [
            ":tensor",
            "//platform:dtype",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ],
    )

    strake_cc_test(
        name = "npy_test",
        srcs = ["npy_test.cc"],
        deps = [
            ":copy",
            ":layout",
            ":memory",
            ":npy",
            ":sim_memory",
            ":tensor",
            "//platform/testing:temp_dir",
            "//platform:dtype",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
        ],
    )

    strake_cc_library(
        name = "dlpack",
        srcs = ["dlpack.cc"],
        hdrs = ["dlpack.h"],
        implementation_deps = [
            ":layout",
            ":memory",
            "//platform/internal:checked_math",
            "//platform/internal:status_macros",
            "//platform:dtype",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/strings",
            "@abseil-cpp//absl/types:span",
        ],
        visibility = PUBLIC,
        deps = [
            ":tensor",
            "@abseil-cpp//absl/status:statusor",
            "@dlpack",
        ],
    )

    strake_cc_test(
        name = "dlpack_test",
        srcs = ["dlpack_test.cc"],
        deps = [
            ":copy",
            ":dlpack",
            ":layout",
            ":memory",
            ":sim_memory",
            ":tensor",
            "//platform:dtype",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/types:span",
        ],
    )
