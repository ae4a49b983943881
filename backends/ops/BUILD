load("//tools:defs.bzl", "PUBLIC", "strake_cc_library", "strake_cc_test")

strake_cc_library(
    name = "ops",
    hdrs = [
        "node_planner.h",
        "op_set.h",
        "schema.h",
    ],
    visibility = PUBLIC,
    deps = [
        ":table",
        "//backends:op",
        "//platform:dtype",
        "//platform:number",
        "//tensor",
        "//tensor:layout",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/types:span",
    ],
)

# Also behind //backends:op and //backends:reference.
strake_cc_library(
    name = "table",
    srcs = [
        "copies.cc",
        "elementwise.cc",
        "normalizations.cc",
        "op.cc",
        "op_set.cc",
        "primitives.cc",
        "products.cc",
        "reductions.cc",
        "reference.cc",
        "resize.cc",
        "schema.cc",
        "views.cc",
        "window_geometry.cc",
        "windows.cc",
    ],
    hdrs = [
        "node_planner.h",
        "op_set.h",
        "schema.h",
        "standard.h",
        "//backends:op.h",
        "//backends:op_geometry.h",
        "//backends:reference.h",
    ],
    implementation_deps = [
        "//platform:fingerprint",
        "//platform/internal:checked_math",
        "@abseil-cpp//absl/algorithm:container",
    ],
    visibility = ["//backends:__pkg__"],
    deps = [
        "//platform:dtype",
        "//platform:number",
        "//platform:status_macros",
        "//platform/internal:printable",
        "//tensor",
        "//tensor:layout",
        "@abseil-cpp//absl/functional:function_ref",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/types:span",
    ],
)

strake_cc_test(
    name = "op_set_test",
    srcs = ["op_set_test.cc"],
    deps = [
        ":ops",
        "//backends:op",
        "//backends:reference",
        "//platform:dtype",
        "//tensor:layout",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/types:span",
    ],
)
