load(":registry.team.bzl", registry_targets = "targets")
load(":abi.team.bzl", abi_targets = "targets")
load(":graph.team.bzl", graph_targets = "targets")

registry_targets()
abi_targets()
graph_targets()
