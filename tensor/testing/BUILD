load("//tools:defs.bzl", "INTERNAL", "strake_cc_library")

package(
    default_testonly = True,
    default_visibility = INTERNAL,
)

strake_cc_library(
    name = "intercepted_space",
    hdrs = ["intercepted_space.h"],
    deps = [
        "//tensor:memory_space",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)
