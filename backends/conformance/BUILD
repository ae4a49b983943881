load("//tools:defs.bzl", "UNOPTIMISED", "strake_cc_library")

package(default_visibility = ["//backends:__pkg__"])

strake_cc_library(
    name = "checks",
    srcs = [
        "argument_checks.cc",
        "coherence_checks.cc",
        "event_checks.cc",
        "lifetime_checks.cc",
        "memory_checks.cc",
        "op_cases.cc",
        "operator_checks.cc",
        "probe.cc",
        "schema_checks.cc",
        "subgraph_checks.cc",
        "thread_checks.cc",
        "transfer_checks.cc",
        "trial.cc",
        "user_kernel_checks.cc",
    ],
    hdrs = [
        "checks.h",
        "op_cases.h",
        "probe.h",
        "trial.h",
    ],
    copts = UNOPTIMISED,
    implementation_deps = [
        "//backends:conformance_options",
        "//backends:partition",
        "//backends/ops",
        "//platform:number",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//tensor:copy_plan",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/base:config",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/time",
    ],
    deps = [
        ":operands",
        "//backends:backend",
        "//backends:op",
        "//platform:dtype",
        "//tensor",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

# Only this loops over elements, and is worth optimising.
strake_cc_library(
    name = "operands",
    srcs = [
        "check.cc",
        "operand.cc",
        "values.cc",
        "witness.cc",
    ],
    hdrs = [
        "check.h",
        "operand.h",
        "values.h",
        "witness.h",
    ],
    implementation_deps = [
        "//backends:op",
        "//backends:reference",
        "//backends/ops",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "@abseil-cpp//absl/strings:str_format",
    ],
    deps = [
        "//backends:backend",
        "//backends:conformance_options",
        "//platform:dtype",
        "//platform:number",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/time",
    ],
)
