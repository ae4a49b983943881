load("//tools:defs.bzl", "PUBLIC", "strake_cc_library", "strake_cc_test")

strake_cc_library(
    name = "compile_options",
    srcs = ["compile_options.cc"],
    hdrs = ["compile_options.h"],
    implementation_deps = [
        ":fingerprint",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
)

strake_cc_library(
    name = "platform_spec",
    hdrs = ["platform_spec.h"],
    visibility = ["//platform/internal/description:__pkg__"],
)

strake_cc_library(
    name = "platform_text",
    srcs = ["platform_text.cc"],
    hdrs = ["platform_text.h"],
    implementation_deps = [
        "//platform/internal:printable",
        "@abseil-cpp//absl/strings",
    ],
    visibility = ["//platform/internal/description:__pkg__"],
)

strake_cc_library(
    name = "platform_info",
    srcs = [
        "platform_info.cc",
        "platform_info_queries.cc",
    ],
    hdrs = ["platform_info.h"],
    implementation_deps = [
        ":status_macros",
        "//platform/internal:byte_size",
        "//platform/internal:file",
        "//platform/internal/description:entry_table",
        "//platform/internal/description:parser",
        "//platform/internal/description:problem_log",
        "//platform/internal/description:schema",
        "//platform/internal/description:slips",
        "//platform/internal/description:type_names",
        "//platform/internal/description:values",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":compile_options",
        ":dtype",
        ":platform_spec",
        ":platform_text",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "platform_catalog",
    srcs = ["platform_catalog.cc"],
    hdrs = ["platform_catalog.h"],
    implementation_deps = [
        ":status_macros",
        "//platform/internal:file",
        "//platform/internal/description:folder",
        "//platform/internal/description:near_names",
        "//platform/internal/description:values",
        "@abseil-cpp//absl/strings",
    ],
    visibility = PUBLIC,
    deps = [
        ":compile_options",
        ":platform_info",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
    ],
)

strake_cc_library(
    name = "host_info",
    srcs = ["host_info.cc"],
    hdrs = ["host_info.h"],
    implementation_deps = [
        "//platform/internal:usable_cores",
        "@abseil-cpp//absl/strings",
        "@cpuinfo",
    ],
    visibility = PUBLIC,
)

strake_cc_test(
    name = "platform_info_test",
    srcs = [
        "platform_info_syntax_test.cc",
        "platform_info_test.cc",
    ],
    data = [
        "//examples/platform:Heron1.ini",
        "//examples/platform:Kestrel2.ini",
    ],
    deps = [
        ":compile_options",
        ":dtype",
        ":platform_info",
        "//platform/testing:heap_counter",
        "//platform/testing:heap_failure",
        "//platform/testing:retype",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_test(
    name = "platform_catalog_test",
    srcs = ["platform_catalog_test.cc"],
    data = ["//examples/platform:Kestrel2.ini"],
    deps = [
        ":dtype",
        ":platform_catalog",
        ":platform_info",
        "//platform/testing:temp_dir",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_test(
    name = "host_info_test",
    srcs = ["host_info_test.cc"],
    deps = [
        ":host_info",
        ":platform_info",
    ],
)

strake_cc_test(
    name = "platform_files_test",
    srcs = ["platform_files_test.cc"],
    tags = ["public_data"],
    deps = [
        ":dtype",
        ":platform_catalog",
        ":platform_info",
        "//platform/internal:file",
        "//platform/testing:public_data",
        "//platform/testing:retype",
    ],
)

strake_cc_library(
    name = "thread_pool",
    srcs = ["thread_pool.cc"],
    hdrs = ["thread_pool.h"],
    implementation_deps = [
        "//platform/internal:process_mark",
        "//platform/internal:spin_lock",
        "//platform/internal:usable_cores",
    ],
    linkopts = ["-pthread"],
    visibility = PUBLIC,
    deps = [
        ":parallel_for",
        "@abseil-cpp//absl/functional:function_ref",
    ],
)

strake_cc_test(
    name = "thread_pool_test",
    srcs = ["thread_pool_test.cc"],
    deps = [
        ":thread_pool",
        "//platform/testing:heap_counter",
    ],
)

strake_cc_library(
    name = "dtype",
    srcs = ["dtype.cc"],
    hdrs = ["dtype.h"],
    visibility = PUBLIC,
    deps = [
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/status:statusor",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_library(
    name = "fingerprint",
    srcs = ["fingerprint.cc"],
    hdrs = ["fingerprint.h"],
    implementation_deps = [
        "@abseil-cpp//absl/strings",
        "@xxhash",
    ],
    visibility = PUBLIC,
)

strake_cc_library(
    name = "parallel_for",
    hdrs = ["parallel_for.h"],
    visibility = PUBLIC,
    deps = ["@abseil-cpp//absl/functional:function_ref"],
)

strake_cc_library(
    name = "observer",
    srcs = ["observer.cc"],
    hdrs = ["observer.h"],
    visibility = PUBLIC,
)

strake_cc_library(
    name = "line_observer",
    srcs = ["line_observer.cc"],
    hdrs = ["line_observer.h"],
    implementation_deps = [
        "//platform/internal:printable",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
    ],
    visibility = PUBLIC,
    deps = [
        ":observer",
        "@abseil-cpp//absl/base:core_headers",
    ],
)

strake_cc_library(
    name = "trace_observer",
    srcs = ["trace_observer.cc"],
    hdrs = ["trace_observer.h"],
    implementation_deps = [
        "//platform/internal:file",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:str_format",
        "@nlohmann_json//:json",
    ],
    visibility = PUBLIC,
    deps = [
        ":observer",
        "@abseil-cpp//absl/status",
    ],
)

strake_cc_test(
    name = "observer_test",
    srcs = ["observer_test.cc"],
    deps = [
        ":line_observer",
        ":observer",
        ":trace_observer",
        "//platform/testing:heap_failure",
        "//platform/testing:temp_dir",
        "@abseil-cpp//absl/status",
        "@nlohmann_json//:json",
    ],
)

strake_cc_test(
    name = "dtype_test",
    srcs = ["dtype_test.cc"],
    deps = [
        ":dtype",
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
    ],
)

strake_cc_test(
    name = "fingerprint_test",
    srcs = ["fingerprint_test.cc"],
    deps = [":fingerprint"],
)

strake_cc_library(
    name = "number",
    srcs = ["number.cc"],
    hdrs = ["number.h"],
    visibility = PUBLIC,
    deps = [":dtype"],
)

strake_cc_test(
    name = "number_test",
    srcs = ["number_test.cc"],
    deps = [
        ":dtype",
        ":number",
    ],
)

strake_cc_library(
    name = "status_macros",
    srcs = ["status_macros.cc"],
    hdrs = ["status_macros.h"],
    visibility = PUBLIC,
    deps = [
        "@abseil-cpp//absl/status",
        "@abseil-cpp//absl/strings",
        "@abseil-cpp//absl/strings:cord",
    ],
)
