load(":conformance.team.bzl", conformance_targets = "targets")
load("//tools:defs.bzl", "INTERNAL", "PUBLIC", "UNOPTIMISED", "strake_cc_binary", "strake_cc_library", "strake_cc_test")
load(":abi.team.bzl", abi_targets = "targets")
load(":graph.team.bzl", graph_targets = "targets")
load(":layout.team.bzl", layout_targets = "targets")
load(":platform.team.bzl", platform_targets = "targets")

platform_targets()

layout_targets()

abi_targets()

graph_targets()

strake_cc_library(
    name = "command",
    srcs = ["command.cc"],
    hdrs = ["command.h"],
    # It runs once, and optimising CLI11 takes longer than the rest of a layer.
    copts = UNOPTIMISED,
    implementation_deps = [
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:cord",
        "@cli11",
    ],
    visibility = INTERNAL,
    deps = ["@abseil-cpp//absl/status"],
)

strake_cc_test(
    name = "command_test",
    srcs = ["command_test.cc"],
    deps = [
        ":command",
        "//tools/cli/testing:run_command",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_library(
    name = "plugin_path",
    srcs = ["plugin_path.cc"],
    hdrs = ["plugin_path.h"],
    visibility = INTERNAL,
    deps = ["@abseil-cpp//absl/strings"],
)
conformance_targets()
