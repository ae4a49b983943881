# The headers that nearly every source includes. Parsing them takes half of the
# time that a typical source does, so Strake's own builds do it once.

load("//tools:defs.bzl", "INTERNAL", "SAFE_PASSES", "UNOPTIMISED")
load(":defs.bzl", "precompiled_header")

package(default_visibility = INTERNAL)

HEADERS = [
    "algorithm",
    "atomic",
    "chrono",
    "cmath",
    "condition_variable",
    "filesystem",
    "functional",
    "map",
    "memory",
    "mutex",
    "optional",
    "span",
    "string",
    "thread",
    "variant",
    "vector",
    "absl/container/inlined_vector.h",
    "absl/status/statusor.h",
    "absl/strings/str_cat.h",
    "absl/strings/str_join.h",
    "absl/strings/str_split.h",
]

DEPS = [
    "@abseil-cpp//absl/container:inlined_vector",
    "@abseil-cpp//absl/status:statusor",
    "@abseil-cpp//absl/strings",
]

precompiled_header(
    name = "optimised",
    copts = SAFE_PASSES,
    headers = HEADERS,
    tags = ["manual"],
    deps = DEPS,
)

precompiled_header(
    name = "unoptimised",
    copts = UNOPTIMISED,
    headers = HEADERS,
    tags = ["manual"],
    deps = DEPS,
)

precompiled_header(
    name = "test",
    testonly = True,
    copts = UNOPTIMISED,
    headers = HEADERS + [
        "random",
        "gmock/gmock.h",
        "gtest/gtest.h",
    ],
    tags = ["manual"],
    deps = DEPS + ["@googletest//:gtest"],
)
