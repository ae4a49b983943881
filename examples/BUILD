load(":memory.team.bzl", memory_targets = "targets")
load(":abi.team.bzl", abi_targets = "targets")
load(":graph.team.bzl", graph_targets = "targets")
load(":opencl.team.bzl", opencl_targets = "targets")

memory_targets()
abi_targets()
graph_targets()
opencl_targets()
