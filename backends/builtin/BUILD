load("//tools:defs.bzl", "PUBLIC", "strake_cc_library", "strake_cc_test")

strake_cc_library(
    name = "builtin",
    srcs = [
        "builtin.cc",
        "control_flow.cc",
    ],
    hdrs = ["builtin.h"],
    implementation_deps = [
        "//platform:dtype",
        "//platform:status_macros",
        "//platform/internal:printable",
        "//tensor:copy",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
    ],
    visibility = PUBLIC,
    deps = [
        "//backends:backend",
        "//backends:op",
        "//platform:parallel_for",
        "//tensor",
        "//tensor:copy_plan",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_test(
    name = "builtin_test",
    srcs = ["builtin_test.cc"],
    deps = [
        ":builtin",
        "//backends:backend",
        "//backends:op",
        "//backends/sdk:check_conformance",
        "//platform:dtype",
        "//tensor",
        "//tensor:copy",
        "//tensor:layout",
        "//tensor:memory",
        "//tensor:sim_memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)
