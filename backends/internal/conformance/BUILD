load("//tools:defs.bzl", "UNOPTIMISED", "strake_cc_library")

package(default_visibility = ["//backends:__pkg__"])

# Only the targets that loop over elements are worth optimising.

strake_cc_library(
    name = "check",
    srcs = ["check.cc"],
    hdrs = ["check.h"],
    copts = UNOPTIMISED,
    implementation_deps = ["//platform:status_macros"],
    deps = [
        "//backends:backend",
        "//backends:conformance_options",
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/time",
    ],
)

strake_cc_library(
    name = "checks",
    srcs = [
        "argument_checks.cc",
        "coherence_checks.cc",
        "event_checks.cc",
        "lifetime_checks.cc",
        "memory_checks.cc",
        "operator_checks.cc",
        "thread_checks.cc",
        "user_kernel_checks.cc",
    ],
    hdrs = ["checks.h"],
    copts = UNOPTIMISED,
    implementation_deps = [
        ":op_cases",
        ":operand",
        ":probe",
        ":trial",
        ":values",
        ":witness",
        "//backends:backend",
        "//backends:conformance_options",
        "//backends:op",
        "//platform:dtype",
        "//platform:number",
        "//platform:status_macros",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/base:config",
        "@abseil-cpp//absl/cleanup",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/time",
    ],
    deps = [":check"],
)

strake_cc_library(
    name = "op_cases",
    srcs = ["op_cases.cc"],
    hdrs = ["op_cases.h"],
    copts = UNOPTIMISED,
    implementation_deps = [
        "//tensor:layout",
        "@abseil-cpp//absl/status:statusor",
    ],
    deps = [
        ":values",
        "//backends:backend",
        "//backends:op",
        "//platform:dtype",
    ],
)

strake_cc_library(
    name = "operand",
    srcs = ["operand.cc"],
    hdrs = ["operand.h"],
    implementation_deps = [
        ":check",
        "//backends:op",
        "//platform:dtype",
        "//platform:number",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//tensor:memory",
    ],
    deps = [
        ":values",
        ":witness",
        "//backends:backend",
        "//tensor",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "probe",
    srcs = ["probe.cc"],
    hdrs = ["probe.h"],
    copts = UNOPTIMISED,
    implementation_deps = [
        ":op_cases",
        "//backends:op",
        "//platform:status_macros",
    ],
    deps = [
        ":check",
        ":trial",
        "//backends:backend",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "trial",
    srcs = ["trial.cc"],
    hdrs = ["trial.h"],
    copts = UNOPTIMISED,
    implementation_deps = [
        "//platform:dtype",
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//tensor:layout",
        "//tensor:memory",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        ":operand",
        ":values",
        "//backends:backend",
        "//tensor",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "values",
    srcs = ["values.cc"],
    hdrs = ["values.h"],
    implementation_deps = [
        ":check",
        "//backends:reference",
        "//platform:status_macros",
        "//tensor:layout",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
    deps = [
        "//backends:backend",
        "//platform:dtype",
        "//platform:number",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "witness",
    srcs = ["witness.cc"],
    hdrs = ["witness.h"],
    implementation_deps = [
        ":check",
        "//platform:status_macros",
    ],
    deps = [
        "//tensor:memory",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)
