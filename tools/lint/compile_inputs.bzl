"""An aspect that gathers the headers and module maps that a compiler reads."""

load("@rules_cc//cc/common:cc_info.bzl", "CcInfo")

_EDGES = ["deps", "implementation_deps"]

def _compile_inputs_impl(target, ctx):
    inputs = [
        dep[OutputGroupInfo].compile_inputs
        for edge in _EDGES
        for dep in getattr(ctx.rule.attr, edge, [])
        if OutputGroupInfo in dep
    ]
    inputs += [action.inputs for action in target.actions if action.mnemonic == "CppCompile"]
    inputs += [action.outputs for action in target.actions if action.mnemonic == "CppModuleMap"]
    if CcInfo in target:
        inputs.append(target[CcInfo].compilation_context.headers)
    return [OutputGroupInfo(compile_inputs = depset(transitive = inputs))]

compile_inputs = aspect(implementation = _compile_inputs_impl, attr_aspects = _EDGES)
