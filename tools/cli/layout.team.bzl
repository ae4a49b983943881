"""Targets."""

load("//tools:defs.bzl", "INTERNAL", "strake_cc_library", "strake_cc_test")

def targets():
    strake_cc_library(
        name = "layout_command",
        srcs = ["layout_command.cc"],
        hdrs = ["layout_command.h"],
        implementation_deps = [
            "//platform/internal:byte_size",
            "//platform/internal:status_macros",
            "//platform:dtype",
            "//platform:fingerprint",
            "//tensor/internal:layout_tag",
            "//tensor/internal:npy_header",
            "//tensor:copy_plan",
            "//tensor:layout",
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
            "//platform/internal:checked_math",
            "//platform/internal:file",
            "//platform/internal:status_macros",
            "//tensor/internal:layout_tag",
            "//tensor/internal:npy_array",
            "//tensor/internal:npy_header",
            "//tensor/internal:npy_tensor",
            "//tensor:memory",
            "@abseil-cpp//absl/strings",
        ],
        deps = [
            "//platform:dtype",
            "//tensor:layout",
            "//tensor:tensor",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ],
    )

    strake_cc_library(
        name = "convert_command",
        srcs = ["convert_command.cc"],
        hdrs = ["convert_command.h"],
        implementation_deps = [
            ":tensor_file",
            "//platform/internal:status_macros",
            "//platform:dtype",
            "//tensor:copy",
            "//tensor:copy_plan",
            "//tensor:layout",
            "//tensor:memory",
            "//tensor:tensor",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
        ],
        visibility = INTERNAL,
        deps = [
            ":command",
        ],
    )

    strake_cc_test(
        name = "convert_command_test",
        srcs = ["convert_command_test.cc"],
        deps = [
            ":convert_command",
            "//platform/testing:temp_dir",
            "//tools/cli/testing:run_command",
            "@abseil-cpp//absl/strings",
        ],
    )
