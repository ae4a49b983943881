load(":platform.team.bzl", platform_targets = "targets")
load(":copy.team.bzl", copy_targets = "targets")

platform_targets()
copy_targets()
