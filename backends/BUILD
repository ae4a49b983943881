load(":conformance.team.bzl", conformance_targets = "targets")
load(":abi.team.bzl", abi_targets = "targets")
load(":ops.team.bzl", ops_targets = "targets")

abi_targets()
ops_targets()
conformance_targets()
