"""Targets."""

load("//tools:defs.bzl", "PUBLIC", "strake_cc_library", "strake_cc_test")

def targets():
    strake_cc_library(
        name = "memory_space",
        srcs = ["memory_space.cc"],
        hdrs = [
            "access.h",
            "memory_space.h",
        ],
        implementation_deps = ["@abseil-cpp//absl/strings"],
        visibility = PUBLIC,
        deps = [
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ],
    )

    strake_cc_library(
        name = "memory",
        srcs = [
            "buffer.cc",
            "buffer_access.cc",
            "buffer_creation.cc",
            "memory_pool.cc",
        ],
        hdrs = [
            "buffer.h",
            "buffer_access.h",
            "memory.h",
            "memory_pool.h",
        ],
        implementation_deps = [
            "//platform/internal:status_macros",
            "//tensor/internal:allocation",
            "//tensor/internal:live_accesses",
            "@abseil-cpp//absl/base:core_headers",
            "@abseil-cpp//absl/functional:function_ref",
            "@abseil-cpp//absl/strings",
        ],
        visibility = PUBLIC,
        deps = [
            ":memory_space",
            "@abseil-cpp//absl/functional:any_invocable",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ],
    )

    strake_cc_test(
        name = "memory_test",
        srcs = [
            "buffer_test.cc",
            "coherence_property_test.cc",
            "coherence_test.cc",
            "conflict_test.cc",
            "memory_pool_test.cc",
        ],
        tags = ["threads"],
        deps = [
            ":memory",
            ":layout",
            ":sim_memory",
            ":tensor",
            "//platform:dtype",
            "//platform/internal:status_macros",
            "//platform/testing:heap_counter",
            "//tensor/testing:intercepted_space",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
        ],
    )

    strake_cc_library(
        name = "sim_memory",
        srcs = ["sim_memory.cc"],
        hdrs = ["sim_memory.h"],
        implementation_deps = [
            "//platform/internal:status_macros",
            "//tensor/internal:allocation",
            "//tensor/internal:cached_memory",
            "@abseil-cpp//absl/strings",
        ],
        visibility = PUBLIC,
        deps = [
            ":memory_space",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ],
    )

    strake_cc_test(
        name = "sim_memory_test",
        srcs = ["sim_memory_test.cc"],
        deps = [
            ":memory_space",
            ":sim_memory",
            "@abseil-cpp//absl/status",
        ],
    )

    strake_cc_library(
        name = "fd_memory",
        srcs = ["fd_memory.cc"],
        hdrs = ["fd_memory.h"],
        implementation_deps = [
            "//platform/internal:status_macros",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/strings",
        ],
        visibility = PUBLIC,
        deps = [
            ":memory",
            "@abseil-cpp//absl/status:statusor",
        ],
    )

    strake_cc_test(
        name = "fd_memory_test",
        srcs = ["fd_memory_test.cc"],
        deps = [
            ":fd_memory",
            ":memory",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ],
    )

    strake_cc_library(
        name = "tensor",
        srcs = [
            "tensor.cc",
            "tensor_views.cc",
        ],
        hdrs = [
            "elements.h",
            "tensor.h",
        ],
        implementation_deps = [
            "//platform/internal:checked_math",
            "//platform/internal:status_macros",
            "//tensor/internal:layout_digits",
            "@abseil-cpp//absl/container:inlined_vector",
            "@abseil-cpp//absl/strings",
        ],
        visibility = PUBLIC,
        deps = [
            ":layout",
            ":memory",
            "//platform:dtype",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/types:span",
        ],
    )

    strake_cc_test(
        name = "tensor_test",
        srcs = ["tensor_test.cc"],
        deps = [
            ":layout",
            ":memory",
            ":sim_memory",
            ":tensor",
            "//platform:dtype",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ],
    )

    strake_cc_library(
        name = "copy",
        srcs = ["copy.cc"],
        hdrs = ["copy.h"],
        implementation_deps = [
            ":layout",
            ":memory",
            "//platform:dtype",
            "//platform/internal:status_macros",
            "//tensor/internal:copy_access",
            "//tensor/internal:staged_copy",
            "//tensor/internal:tile",
            "@abseil-cpp//absl/status:statusor",
            "@abseil-cpp//absl/strings",
        ],
        visibility = PUBLIC,
        deps = [
            ":copy_plan",
            ":tensor",
            "//platform:parallel_for",
            "@abseil-cpp//absl/status",
        ],
    )

    strake_cc_test(
        name = "copy_test",
        srcs = [
            "copy_spaces_property_test.cc",
            "copy_test.cc",
        ],
        deps = [
            ":copy",
            ":copy_plan",
            ":layout",
            ":memory",
            ":sim_memory",
            ":tensor",
            "//platform:dtype",
            "//platform:parallel_for",
            "//tensor/testing:intercepted_space",
            "@abseil-cpp//absl/functional:function_ref",
            "@abseil-cpp//absl/status",
            "@abseil-cpp//absl/status:statusor",
        ],
    )
