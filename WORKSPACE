# Strake itself builds as a module (MODULE.bazel). A project that uses WORKSPACE
# calls the same macro; see examples/consumer.

workspace(name = "strake")

load("//tools:workspace.bzl", "strake_dependencies")

strake_dependencies()
