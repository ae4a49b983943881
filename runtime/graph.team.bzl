"""Targets."""

load("//tools:defs.bzl", "PUBLIC", "strake_cc_library", "strake_cc_test")

def targets():
    strake_cc_library(
        name = "graph",
        srcs = [
            "graph.cc",
            "graph_rules.cc",
        ],
        hdrs = [
            "graph.h",
            "//runtime/internal:graph_rules.h",
        ],
        implementation_deps = [
            "//platform/internal:status_macros",
            "//runtime/internal:quoted",
            "//tensor:memory",
            "@abseil-cpp//absl/algorithm:container",
            "@abseil-cpp//absl/container:flat_hash_map",
            "@abseil-cpp//absl/strings",
        ],
        visibility = PUBLIC,
        deps = [
            "//backends:op",
            "//platform:dtype",
            "//tensor",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ],
    )

    strake_cc_test(
        name = "graph_test",
        srcs = ["graph_test.cc"],
        deps = [
            ":graph",
            "//backends:op",
            "//platform:dtype",
            "//tensor",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ],
    )

    strake_cc_library(
        name = "plan_types",
        hdrs = [
            "plan_options.h",
            "plan_step.h",
        ],
        visibility = ["//runtime:__subpackages__"],
        deps = [
            ":kernel_provider",
            "//platform:parallel_for",
            "//tensor:layout",
            "//tensor:memory",
        ],
    )

    strake_cc_library(
        name = "executor",
        srcs = [
            "execution_context.cc",
            "plan.cc",
        ],
        hdrs = ["executor.h"],
        implementation_deps = [
            "//backends:backend",
            "//backends/builtin",
            "//platform/internal:byte_size",
            "//platform/internal:number",
            "//platform/internal:status_macros",
            "//runtime/internal:quoted",
            "//runtime/internal/plan:lowering",
            "//runtime/internal/plan:program",
            "//tensor:copy_plan",
            "//tensor:layout",
            "//tensor:memory",
            "@abseil-cpp//absl/algorithm:container",
            "@abseil-cpp//absl/strings",
        ],
        visibility = PUBLIC,
        deps = [
            ":graph",
            ":plan_types",
            "//backends:op",
            "//tensor",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/types:span",
        ],
    )

    strake_cc_test(
        name = "executor_test",
        srcs = [
            "executor_backends_test.cc",
            "executor_control_test.cc",
            "executor_test.cc",
        ],
        data = ["//:plugins"],
        tags = ["threads"],
        deps = [
            ":executor",
            ":graph",
            ":kernel_provider",
            "//backends:backend",
            "//backends:op",
            "//platform:dtype",
            "//platform/internal:status_macros",
            "//runtime/testing:graph_runs",
            "//tensor",
            "//tensor:layout",
            "//tensor:memory",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/types:span",
        ],
    )
