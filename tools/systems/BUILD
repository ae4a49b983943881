# Constraints that no platform has, named for Bazel's message; see defs.bzl.

package(default_visibility = ["//visibility:public"])

[
    (
        constraint_setting(name = system),
        constraint_value(
            name = "this_strake_target_needs_" + system,
            constraint_setting = system,
        ),
    )
    for system in [
        "linux",
        "posix",
    ]
]
