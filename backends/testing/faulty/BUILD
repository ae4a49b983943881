load("//tools:defs.bzl", "INTERNAL", "strake_cc_library")
load("//tools:plugin.bzl", "strake_plugin")

SOURCES = [
    "kernels.cc",
    "memory.cc",
    "plugin.cc",
]

strake_cc_library(
    name = "device",
    testonly = True,
    hdrs = ["device.h"],
    deps = ["//backends:plugin_abi"],
)

strake_plugin(
    name = "faulty",
    testonly = True,
    srcs = SOURCES + ["engine.cc"],
    visibility = INTERNAL,
    deps = [
        ":device",
        "//backends:plugin_abi",
    ],
)

# The released header comes first, and its include guard shuts out today's.
[
    strake_plugin(
        name = "faulty_" + version,
        testonly = True,
        srcs = sources,
        copts = [
            "-include",
            "strake/backends/testing/abi_%s/plugin_abi.h" % version,
        ],
        visibility = INTERNAL,
        deps = [
            ":device",
            "//backends:plugin_abi",
            "//backends/testing:abi_" + version,
        ],
    )
    for version, sources in {
        "1_0": SOURCES,
        "1_1": SOURCES + ["engine.cc"],
    }.items()
]
