load("//tools:defs.bzl", "strake_cc_library")

strake_cc_library(
    name = "checking_driver",
    testonly = True,
    hdrs = ["checking_driver.h"],
    visibility = ["//runtime:__pkg__"],
    deps = [
        "//runtime:kernel_registry",
        "@googletest//:gtest",
    ],
)
