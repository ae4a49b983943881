load(":abi.team.bzl", abi_targets = "targets")
load(":conformance.team.bzl", conformance_targets = "targets")
load(":ops.team.bzl", ops_targets = "targets")

abi_targets()

ops_targets()

conformance_targets()

exports_files(
    ["plugin_abi.h"],
    visibility = ["//tools:__pkg__"],
)
