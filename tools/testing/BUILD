load("//tools:defs.bzl", "strake_cc_library")

strake_cc_library(
    name = "unpacked_dist",
    testonly = True,
    hdrs = ["unpacked_dist.h"],
    visibility = ["//tools:__pkg__"],
    deps = [
        "//platform/testing:subprocess",
        "//platform/testing:temp_dir",
        "@googletest//:gtest",
    ],
)
