exports_files(["plugin.lds"])

config_setting(
    name = "gcc",
    flag_values = {"@bazel_tools//tools/cpp:compiler": "gcc"},
    visibility = ["//:__subpackages__"],
)
