"""Precompiles a header, which Bazel's C++ rules cannot do by themselves."""

load("@rules_cc//cc:find_cc_toolchain.bzl", "find_cc_toolchain", "use_cc_toolchain")
load("@rules_cc//cc/common:cc_common.bzl", "cc_common")
load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")

_ACTION = "c++-compile"

# As for the sources. Under `#pragma GCC target`, which Highway uses, g++ takes
# such options from the precompiled header and not from the command line.
_UNFUSED = ["-ffp-contract=off"]

def _precompiled_header_impl(ctx):
    header = ctx.actions.declare_file(ctx.label.name + ".h")
    precompiled = ctx.actions.declare_file(header.basename + ".gch")
    ctx.actions.write(header, "".join(["#include <%s>\n" % name for name in ctx.attr.headers]))

    libraries = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps])
    context = libraries.compilation_context
    toolchain = find_cc_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    options = cc_common.get_memory_inefficient_command_line(
        feature_configuration = features,
        action_name = _ACTION,
        variables = cc_common.create_compile_variables(
            cc_toolchain = toolchain,
            feature_configuration = features,
            preprocessor_defines = context.defines,
            system_include_directories = depset(transitive = [
                context.external_includes,
                context.includes,
                context.quote_includes,
                context.system_includes,
            ]),
            use_pic = True,
            user_compile_flags = ctx.fragments.cpp.copts + ctx.fragments.cpp.cxxopts + _UNFUSED + ctx.attr.copts,
        ),
    )
    ctx.actions.run(
        executable = cc_common.get_tool_for_action(feature_configuration = features, action_name = _ACTION),
        # -MD makes g++ record the headers that were read, for -fpch-deps.
        arguments = options + ["-MD", "-MF", "/dev/null", "-x", "c++-header", header.path, "-o", precompiled.path],
        inputs = depset([header], transitive = [context.headers, toolchain.all_files]),
        outputs = [precompiled],
        env = {"PWD": "/proc/self/cwd"},
        use_default_shell_env = True,
        mnemonic = "Precompile",
    )
    own = cc_common.create_compilation_context(headers = depset([header, precompiled]))
    return [CcInfo(
        compilation_context = cc_common.merge_compilation_contexts(compilation_contexts = [own, context]),
    )]

precompiled_header = rule(
    implementation = _precompiled_header_impl,
    doc = """Gives its dependents NAME.h, which includes `headers`, and NAME.h.gch.

    A source that is compiled with `-include NAME.h` and the same `copts` reads
    the second. Nothing of `deps` is linked.
    """,
    attrs = {
        "copts": attr.string_list(),
        "deps": attr.label_list(providers = [CcInfo]),
        "headers": attr.string_list(),
    },
    fragments = ["cpp"],
    toolchains = use_cc_toolchain(),
)
