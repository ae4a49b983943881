load(":platform.team.bzl", platform_targets = "targets")
load(":layout.team.bzl", layout_targets = "targets")
load(":abi.team.bzl", abi_targets = "targets")
load(":graph.team.bzl", graph_targets = "targets")

platform_targets()
layout_targets()
abi_targets()
graph_targets()
