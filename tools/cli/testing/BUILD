load("//tools:defs.bzl", "INTERNAL", "strake_cc_library")

strake_cc_library(
    name = "run_command",
    testonly = True,
    hdrs = ["run_command.h"],
    visibility = INTERNAL,
    deps = ["//tools/cli:command"],
)
