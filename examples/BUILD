load(":abi.team.bzl", abi_targets = "targets")
load(":graph.team.bzl", graph_targets = "targets")
load(":lead.team.bzl", lead_targets = "targets")
load(":memory.team.bzl", memory_targets = "targets")
load(":opencl.team.bzl", opencl_targets = "targets")

lead_targets()

memory_targets()

abi_targets()

graph_targets()

opencl_targets()
