"""The C++ rules with Strake's include prefix and compiler options."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

PUBLIC = ["//visibility:public"]
INTERNAL = ["//:__subpackages__"]

# Values for `target_compatible_with`. Elsewhere, Bazel's message names the
# unmet constraint, and a wildcard skips the target and those that use it.
NEEDS_LINUX = select({
    Label("@platforms//os:android"): [],
    Label("@platforms//os:linux"): [],
    "//conditions:default": [Label("//tools/systems:this_strake_target_needs_linux")],
})
NEEDS_POSIX = select({
    Label("@platforms//os:none"): [Label("//tools/systems:this_strake_target_needs_posix")],
    Label("@platforms//os:windows"): [Label("//tools/systems:this_strake_target_needs_posix")],
    "//conditions:default": [],
})

# `copts` for code whose compile time matters more than its speed.
UNOPTIMISED = ["-O0", "-U_FORTIFY_SOURCE"]

# With this pass, g++ 12.2 can compile std::abs(x) to -x.
SAFE_PASSES = select({
    Label("//tools:gcc_x86_64"): ["-fno-peephole2"],
    "//conditions:default": [],
})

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
}) + SAFE_PASSES

def _options(copts, srcs, precompiled = None):
    """Returns a target's `copts`, and the dependencies that they need."""

    # Another project calls strake_plugin(), with headers of its own to parse.
    foreign = native.package_relative_label(":all").workspace_name != Label(":all").workspace_name
    if foreign or not srcs or (type(srcs) == "list" and [src for src in srcs if str(src).endswith(".c")]):
        return _COPTS + copts, []
    name = precompiled or ("unoptimised" if type(copts) == "list" and "-O0" in copts else "optimised")
    target = Label("//tools/precompiled:" + name)
    path = ["$(BINDIR)", target.workspace_root, target.package, name + ".h"]
    header = "/".join([part for part in path if part])
    return _COPTS + copts + select({
        # Without -fpch-deps, Bazel would miss a change to one of those headers.
        # g++ forgets the pragma with which Abseil silences a false warning.
        Label("//tools:precompile"): ["-include", header, "-fpch-deps", "-Wno-array-bounds"],
        "//conditions:default": [],
    }), select({
        Label("//tools:precompile"): [target],
        "//conditions:default": [],
    })

def strake_cc_library(name, srcs = [], copts = [], implementation_deps = [], **kwargs):
    """A cc_library whose `hdrs` are included as "strake/PACKAGE/NAME.h"."""
    copts, precompiled = _options(copts, srcs)
    cc_library(
        name = name,
        srcs = srcs,
        copts = copts,
        implementation_deps = implementation_deps + precompiled,
        include_prefix = "strake",
        strip_include_prefix = "/",
        **kwargs
    )

def strake_cc_binary(name, srcs = [], copts = [], deps = [], **kwargs):
    """A cc_binary with Strake's compiler options."""
    copts, precompiled = _options(copts, srcs)
    cc_binary(name = name, srcs = srcs, copts = copts, deps = deps + precompiled, **kwargs)

def strake_cc_test(name, srcs = [], deps = [], copts = [], size = "small", **kwargs):
    """A GoogleTest binary, with the status matchers and assertions.

    The test's own source is not optimised, which cuts its compile time to a
    third. The code under test is built as configured.
    """
    copts, precompiled = _options(UNOPTIMISED + ["-fexceptions"] + copts, srcs, "test")
    cc_test(
        name = name,
        size = size,
        srcs = srcs,
        copts = copts,
        linkstatic = True,
        deps = depset(deps + [
            "//platform/testing:status",
            "@abseil-cpp//absl/status:status_matchers",
            "@googletest//:gtest",
            "@googletest//:gtest_main",
        ]).to_list() + precompiled,
        **kwargs
    )
