"""Targets."""

load("//tools:defs.bzl", "strake_cc_binary", "strake_cc_test")

def targets():
    strake_cc_binary(
        name = "camera",
        srcs = ["camera.cc"],
        deps = [
            "//platform:dtype",
            "//platform/internal:status_macros",
            "//tensor",
            "//tensor:copy",
            "//tensor:copy_plan",
            "//tensor:fd_memory",
            "//tensor:layout",
            "//tensor:memory",
            "//tensor:sim_memory",
            "@abseil-cpp//absl/cleanup",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ],
    )

    strake_cc_test(
        name = "camera_test",
        srcs = ["camera_test.cc"],
        data = [":camera"],
        deps = ["//platform/testing:subprocess"],
    )
