load("//tools:defs.bzl", "INTERNAL", "strake_cc_library")
load("//tools:plugin.bzl", "strake_plugin")

strake_cc_library(
    name = "device",
    testonly = True,
    hdrs = ["device.h"],
    deps = ["//backends:plugin_abi"],
)

strake_plugin(
    name = "faulty",
    testonly = True,
    srcs = [
        "kernels.cc",
        "memory.cc",
        "plugin.cc",
    ],
    visibility = INTERNAL,
    deps = [
        ":device",
        "//backends:plugin_abi",
    ],
)
