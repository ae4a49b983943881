load("//tools:defs.bzl", "INTERNAL", "UNOPTIMISED", "strake_cc_binary", "strake_cc_library", "strake_cc_test")

package(
    default_testonly = True,
    default_visibility = INTERNAL,
)

strake_cc_library(
    name = "fake_driver",
    srcs = ["fake_driver.cc"],
    hdrs = ["fake_driver.h"],
    copts = UNOPTIMISED,
    implementation_deps = [
        "//backends:op",
        "//platform:dtype",
        "//platform/testing:status",
        "@abseil-cpp//absl/strings",
    ],
    deps = [
        "//backends:backend",
        "//backends:plugin_abi",
        "//tensor",
        "//tensor:layout",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "intercepted_plugin",
    srcs = ["intercepted_plugin.cc"],
    hdrs = ["intercepted_plugin.h"],
    copts = UNOPTIMISED,
    deps = ["//backends:plugin_abi"],
)

# The ABI header as each version was released. These are never edited.
RELEASED_HEADERS = glob(["abi_*/plugin_abi.h"])

[
    strake_cc_library(
        name = header.partition("/")[0],
        hdrs = [header],
    )
    for header in RELEASED_HEADERS
]

filegroup(
    name = "released_headers",
    srcs = RELEASED_HEADERS,
)

# The macros of each plugin.
JOURNAL_PLUGINS = {
    "one": ["HELPER_RESULT=1"],
    "two": ["HELPER_RESULT=2"],
    "no_entry": [
        "HELPER_RESULT=3",
        "strake_plugin_entry=another_name",
    ],
    "crashes": [
        "HELPER_RESULT=4",
        "CRASHES",
    ],
    "needs_library": [],
    "needs_symbol": [],
}

# Not strake_plugin(), which would hide their symbols.
[
    strake_cc_binary(
        name = "libstrake_%s.so" % name,
        srcs = ["journal_plugin.c"] +
               ([":libstrake_no_entry.so"] if name == "needs_library" else []),
        copts = ["-Wno-unused-parameter"],
        linkshared = True,
        local_defines = ["NAME=" + name] + macros,
        deps = [":abi_1_0"],
    )
    for name, macros in JOURNAL_PLUGINS.items()
]

filegroup(
    name = "journal_plugins",
    srcs = [":libstrake_%s.so" % name for name in JOURNAL_PLUGINS],
)

strake_cc_test(
    name = "linked_plugins_test",
    srcs = ["linked_plugins_test.cc"],
    deps = [
        "//backends:loader",
        "//backends/cpu:cpu_static",
        "//backends/sim:sim_static",
    ],
)
