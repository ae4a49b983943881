load(":layout.team.bzl", layout_targets = "targets")
load(":registry.team.bzl", registry_targets = "targets")
load(":memory.team.bzl", memory_targets = "targets")
load(":copy.team.bzl", copy_targets = "targets")

layout_targets()
registry_targets()
memory_targets()
copy_targets()
