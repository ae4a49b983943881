"""Checks that each target pulls in only what docs/architecture.md allows."""

import collections
import re
import subprocess
import sys
from collections.abc import Iterator

from compile_commands import DEFAULT_BAZEL, ROOT

_LAYERS = ["platform", "tensor", "backends", "runtime"]
_LEAVES = ["benchmarks", "examples", "tools"]
_PLUGINS = ["cpu", "sim", "opencl", "onednn"]

# What the build macros add to a target. None of it is code.
_BUILD_GLUE = re.compile(
    r"//tools:(gcc.*|plugin\.lds|precompile)|//tools/(precompiled|systems):.*"
    r"|@platforms//.*"
)


def _packages(*names: str) -> str:
    return f"//({'|'.join(names)})[:/].*"


def _backends(*names: str) -> str:
    return _packages(*(f"backends/{name}" for name in names))


_RE2 = "@re2//.*"
_HIGHWAY = "@highway//.*"
_CPUINFO = "@cpuinfo//.*"
_THREAD_POOL = "//platform:thread_pool"
_CONCRETE_BACKEND = _backends("builtin", *_PLUGINS)
_SDK = "@strake_sdks//.*"
_FOR_DEVELOPMENT = "@(eigen|googletest|google_benchmark)//.*"
_ONNX = _packages("runtime/onnx") + "|@protozero//.*"
_MODEL_LAYER = f"//runtime:(graph|executor)|{_ONNX}"

# Patterns for the labels that a component's target must not reach.
_COMPONENTS = {
    "//platform:dtype": [_RE2],
    "//platform:fingerprint": [_RE2],
    "//platform:parallel_for": [_RE2],
    "//platform:thread_pool": [_RE2],
    "//platform:observer": [_RE2],
    "//platform:trace_observer": [_RE2],
    "//platform:line_observer": [_RE2],
    "//platform:platform_info": [_CPUINFO, _THREAD_POOL],
    "//platform:platform_catalog": [_CPUINFO, _THREAD_POOL],
    "//platform:host_info": [_RE2, "//platform:platform_info"],
    "//tensor:layout": [_HIGHWAY],
    "//tensor:layout_manager": [_HIGHWAY],
    "//tensor:memory": [_HIGHWAY],
    "//tensor:sim_memory": [_HIGHWAY],
    "//tensor:fd_memory": [_HIGHWAY],
    "//tensor:tensor": [_HIGHWAY],
    "//tensor:copy_plan": ["//tensor:tensor", _RE2, _CPUINFO, _THREAD_POOL],
    "//tensor:copy": [],
    "//tensor:quantized_copy_plan": ["//tensor:tensor", _RE2],
    "//tensor:indexed_copy_plan": ["//tensor:tensor", _RE2],
    "//tensor:quantized_tensor": [],
    "//tensor:bound_copy": [],
    "//tensor:image_plan": ["//tensor:tensor", _RE2, _CPUINFO, _THREAD_POOL],
    "//tensor:image_copy": [],
    "//tensor:dlpack": [],
    "//tensor:npy": [],
    "//tensor:tensor_file": [_RE2],
    "//backends:plugin_abi": [r"(?!//backends:plugin_abi\.h).*"],
    "//backends/sdk:sdk": [_CONCRETE_BACKEND, _RE2],
    "//backends/ops:ops": [],
    "//backends:op": [],
    "//backends:subgraph": [],
    "//backends:partition": [],
    "//backends:reference": [],
    "//backends:backend": [_CONCRETE_BACKEND],
    "//backends:loader": [_CONCRETE_BACKEND],
    "//backends:default_loader": [_backends(*_PLUGINS)],
    "//backends:conformance": [_CONCRETE_BACKEND],
    "//backends/builtin:builtin": [_backends(*_PLUGINS)],
    "//runtime:kernel_registry": [_packages("tensor", "backends"), _RE2],
    "//runtime:kernel_cache": [_packages("tensor", "backends")],
    "//runtime:kernel_provider": [],
}


def _forbidden() -> dict[str, list[str]]:
    rules = {
        target: [*patterns, _SDK, _MODEL_LAYER]
        for target, patterns in _COMPONENTS.items()
    }
    rules["//runtime:graph"] = [_SDK, _ONNX]
    rules["//runtime:executor"] = [_SDK, _ONNX]
    rules["//runtime/onnx:importer"] = [_SDK]
    for plugin in _PLUGINS:
        others = _backends("builtin", *(name for name in _PLUGINS if name != plugin))
        host_only = [_RE2, _CPUINFO, _THREAD_POOL, "//platform:platform_info"]
        rules[f"//backends/{plugin}:{plugin}"] = [others, *host_only]

    for target, patterns in rules.items():
        layer = _LAYERS.index(re.split("[:/]", target[2:])[0])
        above = _packages(*_LAYERS[layer + 1 :], *_LEAVES)
        patterns += [above, _FOR_DEVELOPMENT]
    return rules


def _dependency_graph(targets: list[str]) -> dict[str, list[str]]:
    dot = subprocess.check_output(
        [
            DEFAULT_BAZEL,
            "query",
            "--noimplicit_deps",
            "--output=graph",
            "--nograph:factored",
            "--graph:node_limit=-1",
            f"deps(set({' '.join(targets)}))",
        ],
        cwd=ROOT,
        text=True,
    )
    graph = collections.defaultdict(list)
    for source, dependency in re.findall(r'"(.+?)" -> "(.+?)"', dot):
        if not _BUILD_GLUE.fullmatch(dependency):
            graph[source].append(dependency)
    return graph


def _paths_from(target: str, graph: dict[str, list[str]]) -> Iterator[list[str]]:
    """Yields a shortest path to everything that `target` reaches."""
    seen = {target}
    paths = collections.deque([[target]])
    while paths:
        path = paths.popleft()
        for dependency in sorted(set(graph[path[-1]]) - seen):
            seen.add(dependency)
            paths.append([*path, dependency])
            yield paths[-1]


def main() -> int:
    rules = _forbidden()
    graph = _dependency_graph(list(rules))
    faults = 0
    for target, patterns in rules.items():
        for pattern in patterns:
            for path in _paths_from(target, graph):
                if re.fullmatch(pattern, path[-1]):
                    print(f"{target} must not pull in {path[-1]}: {' -> '.join(path)}")
                    faults += 1
                    break
    print(f"layers: {len(rules)} targets, {faults} faults")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
