load("//tools:defs.bzl", "INTERNAL", "strake_cc_library")

strake_cc_library(
    name = "entry_table",
    srcs = ["entry_table.cc"],
    hdrs = ["entry_table.h"],
    implementation_deps = [
        ":type_names",
        "//platform:dtype",
        "//platform:fingerprint",
        "@abseil-cpp//absl/strings",
    ],
    visibility = ["//platform:__pkg__"],
    deps = [
        ":schema",
        "//platform:platform_text",
        "@abseil-cpp//absl/hash",
    ],
)

strake_cc_library(
    name = "field_value",
    srcs = ["field_value.cc"],
    hdrs = ["field_value.h"],
    implementation_deps = [
        ":values",
        "//platform/internal:byte_size",
        "@abseil-cpp//absl/strings",
    ],
    visibility = INTERNAL,
    deps = ["//platform:platform_spec"],
)

strake_cc_library(
    name = "folder",
    srcs = ["folder.cc"],
    hdrs = ["folder.h"],
    implementation_deps = [
        "//platform:status_macros",
        "//platform/internal:file",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    visibility = INTERNAL,
    deps = ["@abseil-cpp//absl/status:statusor"],
)

strake_cc_library(
    name = "line",
    srcs = ["line.cc"],
    hdrs = ["line.h"],
    implementation_deps = [
        ":values",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
        "@re2",
    ],
)

strake_cc_library(
    name = "near_names",
    srcs = ["near_names.cc"],
    hdrs = ["near_names.h"],
    implementation_deps = ["@abseil-cpp//absl/strings"],
    visibility = ["//platform:__pkg__"],
)

strake_cc_library(
    name = "parser",
    srcs = ["parser.cc"],
    hdrs = ["parser.h"],
    implementation_deps = [
        ":field_value",
        ":line",
        ":schema",
        ":values",
        "//platform:fingerprint",
        "@abseil-cpp//absl/strings",
    ],
    visibility = ["//platform:__pkg__"],
    deps = [
        ":entry_table",
        ":problem_log",
        "//platform:platform_spec",
        "//platform:platform_text",
    ],
)

strake_cc_library(
    name = "problem_log",
    srcs = ["problem_log.cc"],
    hdrs = ["problem_log.h"],
    implementation_deps = [
        ":values",
        "@abseil-cpp//absl/strings",
    ],
    visibility = ["//platform:__pkg__"],
    deps = ["//platform:platform_text"],
)

strake_cc_library(
    name = "schema",
    srcs = ["schema.cc"],
    hdrs = ["schema.h"],
    implementation_deps = ["@abseil-cpp//absl/strings"],
    visibility = INTERNAL,
    deps = [
        ":field_value",
        "//platform:compile_options",
        "//platform:platform_spec",
    ],
)

strake_cc_library(
    name = "slips",
    srcs = ["slips.cc"],
    hdrs = ["slips.h"],
    implementation_deps = [
        ":near_names",
        ":schema",
        ":type_names",
        ":values",
        "//platform:platform_text",
        "@abseil-cpp//absl/strings",
    ],
    visibility = ["//platform:__pkg__"],
    deps = [
        ":entry_table",
        ":problem_log",
    ],
)

strake_cc_library(
    name = "type_names",
    srcs = ["type_names.cc"],
    hdrs = ["type_names.h"],
    implementation_deps = [
        ":schema",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
    visibility = INTERNAL,
    deps = ["//platform:dtype"],
)

strake_cc_library(
    name = "values",
    srcs = ["values.cc"],
    hdrs = ["values.h"],
    implementation_deps = [
        "//platform/internal:printable",
        "@abseil-cpp//absl/strings",
    ],
    visibility = INTERNAL,
)
