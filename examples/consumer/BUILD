load("@rules_cc//cc:defs.bzl", "cc_test")

cc_test(
    name = "to_planes",
    size = "small",
    srcs = ["to_planes.cc"],
    deps = ["@strake//tensor:copy_plan"],
)
