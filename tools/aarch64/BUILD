# What --config=aarch64 selects: 64-bit Arm Linux, and Debian's cross compiler.

load("@bazel_tools//tools/cpp:unix_cc_toolchain_config.bzl", "cc_toolchain_config")
load("@rules_cc//cc:defs.bzl", "cc_toolchain")

TRIPLE = "aarch64-linux-gnu"

TARGET = [
    "@platforms//cpu:aarch64",
    "@platforms//os:linux",
]

platform(
    name = "aarch64",
    # The installed ones are for this machine.
    constraint_values = TARGET + [
        "@strake_sdks//:onednn_missing",
        "@strake_sdks//:opencl_missing",
    ],
)

toolchain(
    name = "toolchain",
    target_compatible_with = TARGET,
    toolchain = ":gcc",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)

filegroup(name = "no_files")

cc_toolchain(
    name = "gcc",
    all_files = ":no_files",
    compiler_files = ":no_files",
    dwp_files = ":no_files",
    linker_files = ":no_files",
    objcopy_files = ":no_files",
    strip_files = ":no_files",
    supports_param_files = True,
    toolchain_config = ":gcc_config",
)

cc_toolchain_config(
    name = "gcc_config",
    abi_libc_version = "local",
    abi_version = "local",
    # g++ notes an ABI change of its version 10 in every use of std::pair.
    compile_flags = ["-Wno-psabi"],
    compiler = "gcc",
    cpu = "aarch64",
    cxx_builtin_include_directories = [
        "/usr/" + TRIPLE + "/include",
        "/usr/include",
        "/usr/lib/gcc-cross/" + TRIPLE,
    ],
    host_system_name = "local",
    link_libs = [
        "-lstdc++",
        "-lm",
    ],
    opt_compile_flags = [
        "-O2",
        "-DNDEBUG",
        "-ffunction-sections",
        "-fdata-sections",
    ],
    opt_link_flags = ["-Wl,--gc-sections"],
    target_libc = "glibc",
    target_system_name = TRIPLE,
    tool_paths = {
        tool: "/usr/bin/{}-{}".format(TRIPLE, tool)
        for tool in "ar cpp gcc gcov ld llvm-cov nm objcopy objdump strip".split(" ")
    },
    toolchain_identifier = TRIPLE,
)
