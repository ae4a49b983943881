"""The C++ rules with Strake's include prefix and compiler options."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

PUBLIC = ["//visibility:public"]
INTERNAL = ["//:__subpackages__"]

# `copts` for code whose compile time matters more than its speed.
UNOPTIMISED = ["-O0", "-U_FORTIFY_SOURCE"]

_COPTS = [
    "-Wall",
    "-Wextra",
    # Options structs are made to be initialised in part.
    "-Wno-missing-field-initializers",
    # Conversions promise the same bits on every target, so nothing may fuse.
    "-ffp-contract=off",
] + select({
    # g++ 12 gives this falsely whenever an absl::InlinedVector is moved.
    Label("//tools:gcc"): ["-Wno-maybe-uninitialized"],
    "//conditions:default": [],
})

def strake_cc_library(name, copts = [], **kwargs):
    """A cc_library whose `hdrs` are included as "strake/PACKAGE/NAME.h"."""
    cc_library(
        name = name,
        copts = _COPTS + copts,
        include_prefix = "strake",
        strip_include_prefix = "/",
        **kwargs
    )

def strake_cc_binary(name, copts = [], **kwargs):
    """A cc_binary with Strake's compiler options."""
    cc_binary(name = name, copts = _COPTS + copts, **kwargs)

def strake_cc_test(name, deps = [], copts = [], size = "small", **kwargs):
    """A GoogleTest binary, with the status matchers and assertions.

    The test's own source is not optimised, which cuts its compile time to a
    third. The code under test is built as configured.
    """
    cc_test(
        name = name,
        size = size,
        copts = _COPTS + UNOPTIMISED + copts,
        linkstatic = True,
        deps = depset(deps + [
            "//platform/testing:status",
            "@abseil-cpp//absl/status:status_matchers",
            "@googletest//:gtest",
            "@googletest//:gtest_main",
        ]).to_list(),
        **kwargs
    )
