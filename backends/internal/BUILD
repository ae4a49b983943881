load("//tools:defs.bzl", "NEEDS_LINUX", "strake_cc_library")

strake_cc_library(
    name = "shared_library",
    srcs = ["shared_library.cc"],
    hdrs = ["shared_library.h"],
    implementation_deps = [
        "//platform:status_macros",
        "//platform/internal:checked_math",
        "//platform/internal:file",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    linkopts = ["-ldl"],
    target_compatible_with = NEEDS_LINUX,
    visibility = ["//backends:__pkg__"],
    deps = ["@abseil-cpp//absl/status:statusor"],
)
