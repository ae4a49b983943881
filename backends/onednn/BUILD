load("//tools:defs.bzl", "PUBLIC", "strake_cc_library")

strake_cc_library(
    name = "call_times",
    hdrs = ["call_times.h"],
    visibility = PUBLIC,
)
