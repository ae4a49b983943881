"""Builds a backend plugin."""

load("@rules_cc//cc:defs.bzl", "cc_binary")
load(":defs.bzl", "NEEDS_LINUX", "strake_cc_library")

_VERSION_SCRIPT = Label("//tools:plugin.lds")

def strake_plugin(
        name,
        nodelete = False,
        linkopts = [],
        visibility = None,
        testonly = False,
        tags = [],
        **kwargs):
    """Builds libstrake_NAME.so, which exports strake_plugin_entry alone.

    `:NAME` is the shared library, for `data`. `:NAME_static` is the same code
    as a cc_library, for a program that links the plugin statically.

    Args:
      name: The backend's name.
      nodelete: Never unmap the library. For a plugin over a driver whose
        threads outlive it.
      linkopts: More options for linking the shared library.
      visibility: Of both targets.
      testonly: Of both targets.
      tags: Of both targets.
      **kwargs: As for cc_library: srcs, deps, copts and so on.
    """
    common = {"tags": tags, "testonly": testonly, "visibility": visibility}
    file_name = "libstrake_%s.so" % name
    strake_cc_library(
        name = name + "_static",
        alwayslink = True,
        linkstatic = True,
        **(common | kwargs)
    )
    cc_binary(
        name = file_name,
        additional_linker_inputs = [_VERSION_SCRIPT],
        linkopts = linkopts + [
            "-Wl,--version-script=$(location %s)" % _VERSION_SCRIPT,
        ] + (["-Wl,-z,nodelete"] if nodelete else []),
        linkshared = True,
        target_compatible_with = NEEDS_LINUX,
        deps = [name + "_static"],
        **common
    )
    native.alias(name = name, actual = file_name, **common)
