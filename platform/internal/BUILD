load(":platform.team.bzl", platform_targets = "targets")
load(":registry.team.bzl", registry_targets = "targets")
load(":copy.team.bzl", copy_targets = "targets")

platform_targets()
registry_targets()
copy_targets()
