# The programs with which the pages of the manual open.

load("//tools:defs.bzl", "UNOPTIMISED", "strake_cc_binary", "strake_cc_test")

strake_cc_binary(
    name = "backends",
    srcs = ["backends.cc"],
    copts = UNOPTIMISED,
    data = ["//backends/sim"],
    deps = [
        "//backends:backend",
        "//backends:loader",
        "//backends:op",
        "//platform:status_macros",
        "//tensor",
        "//tensor:copy",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_binary(
    name = "kernels",
    srcs = ["kernels.cc"],
    copts = UNOPTIMISED,
    deps = [
        "//platform:status_macros",
        "//runtime:kernel_cache",
        "//runtime:kernel_registry",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_binary(
    name = "layout_manager",
    srcs = ["layout_manager.cc"],
    copts = UNOPTIMISED,
    deps = [
        "//platform:status_macros",
        "//tensor:layout",
        "//tensor:layout_manager",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_binary(
    name = "layouts",
    srcs = ["layouts.cc"],
    copts = UNOPTIMISED,
    deps = [
        "//platform:dtype",
        "//platform:status_macros",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_binary(
    name = "loop",
    srcs = ["loop.cc"],
    copts = UNOPTIMISED,
    deps = [
        "//backends/builtin",
        "//platform:status_macros",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_binary(
    name = "memory",
    srcs = ["memory.cc"],
    copts = UNOPTIMISED,
    deps = [
        "//platform:status_macros",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "//tensor:sim_memory",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_binary(
    name = "platform",
    srcs = ["platform.cc"],
    copts = UNOPTIMISED,
    data = ["//examples/platform:Kestrel2.ini"],
    deps = [
        "//platform:dtype",
        "//platform:platform_catalog",
        "//platform:platform_info",
        "//platform:status_macros",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_test(
    name = "basics_test",
    srcs = ["basics_test.cc"],
    data = [
        ":backends",
        ":kernels",
        ":layout_manager",
        ":layouts",
        ":loop",
        ":memory",
        ":platform",
    ],
    deps = [
        "//platform/testing:subprocess",
        "//platform/testing:temp_dir",
    ],
)
