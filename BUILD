load("//tools:plugin_folder.bzl", "plugin_folder")

exports_files(["LICENSE"])

# The plugins that Strake's own programs find; see tools/cli/plugin_path.h.
plugin_folder(
    name = "plugins",
    folder = "lib/strake",
    plugins = [
        "//backends/cpu",
        "//backends/sim",
    ] + select({
        "@strake_sdks//:has_opencl": ["//backends/opencl"],
        "//conditions:default": [],
    }) + select({
        "@strake_sdks//:has_onednn": ["//backends/onednn"],
        "//conditions:default": [],
    }),
    visibility = ["//visibility:public"],
)
