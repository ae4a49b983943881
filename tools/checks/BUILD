load("//tools:defs.bzl", "strake_cc_binary")

strake_cc_binary(
    name = "numpy_bridge.so",
    srcs = ["numpy_bridge.cc"],
    linkshared = True,
    deps = [
        "//tensor",
        "//tensor:dlpack",
        "//tensor:npy",
        "@abseil-cpp//absl/status:statusor",
    ],
)
