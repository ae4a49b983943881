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

strake_cc_library(
    name = "dma_space",
    hdrs = ["dma_space.h"],
    deps = [
        ":random_layouts",
        "//tensor:copy_nest",
        "//tensor:memory_space",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "float_tensors",
    hdrs = ["float_tensors.h"],
    deps = [
        "//platform/testing:status",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
        "//tensor:sim_memory",
    ],
)

strake_cc_library(
    name = "random_layouts",
    hdrs = ["random_layouts.h"],
    deps = [
        "//platform:dtype",
        "//tensor",
        "//tensor:layout",
        "//tensor:memory",
    ],
)
