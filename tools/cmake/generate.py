"""Writes targets.cmake: the public libraries of the BUILD files, for CMake."""

import argparse
import dataclasses
import functools
import graphlib
import json
import pathlib
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence

_ROOT = pathlib.Path(__file__).resolve().parents[2]
_OUTPUT = _ROOT / "tools/cmake/targets.cmake"
_LAYERS = ["platform", "tensor", "backends", "runtime"]

# What dependencies.cmake calls each repository or constraint.
_NEEDS = re.compile(
    r"@(abseil)-cpp//.*|@strake_sdks//:(onednn|opencl)"
    r"|@(cpuinfo|dlpack|highway|nlohmann_json|protozero|re2|xxhash)//.*"
    r"|//tools/systems:.*_(linux|posix)"
)
# Where Abseil's CMake target is not called what its Bazel target is.
_ABSEIL_NAMES = {"container": "algorithm_container"}
# Warnings are the project's choice, and nothing is precompiled for it. rules.cmake
# has the options for one compiler.
_BAZEL_ONLY = re.compile(
    r"-W.*|-fno-peephole2|-include|-fpch-deps|.*tools/precompiled.*|.*\.lds\)"
)


@dataclasses.dataclass(frozen=True)
class _Rule:
    """A Bazel target, with every branch of each select() in its attributes."""

    label: str
    kind: str
    attributes: Mapping[str, Sequence[str]]

    def get(self, *attributes: str) -> list[str]:
        values = (value for name in attributes for value in self.attributes[name])
        return [value for value in values if not _BAZEL_ONLY.fullmatch(value)]

    @property
    def is_public(self) -> bool:
        return "//visibility:public" in self.get("visibility")

    @property
    def name(self) -> str:
        package, name = self.label.removeprefix("//").split(":")
        if self.kind == "cc_binary":
            return name.removeprefix("libstrake_").removesuffix(".so")
        if self.is_public:
            return name
        folders = [folder for folder in package.split("/") if folder != "internal"]
        return "_".join(["internal", *folders, name])

    @property
    def deps(self) -> list[str]:
        if self.kind == "cc_binary":
            return self.get("deps")
        return self.get("deps", "implementation_deps")


@functools.cache
def _rules() -> dict[str, _Rule]:
    layers = " + ".join(f"//{layer}/..." for layer in _LAYERS)
    lines = subprocess.check_output(
        [
            _ROOT / "tools/bazel",
            "query",
            "--output=streamed_jsonproto",
            f'kind("cc_library|cc_binary|genrule", {layers})',
        ],
        cwd=_ROOT,
        text=True,
    ).splitlines()
    rules = {}
    for rule in (json.loads(line)["rule"] for line in lines):
        attributes = {
            each["name"]: each.get("stringListValue")
            or ([each["stringValue"]] if each.get("stringValue") else [])
            for each in rule["attribute"]
        }
        rules[rule["name"]] = _Rule(rule["name"], rule["ruleClass"], attributes)
    return rules


def _need(label: str) -> str:
    match = _NEEDS.fullmatch(label)
    if match is None:
        sys.exit(f"add {label} to dependencies.cmake and to {__file__}")
    return next(group for group in match.groups() if group)


@functools.cache
def _needs(label: str) -> frozenset[str]:
    if label not in _rules():
        return frozenset([_need(label)])
    rule = _rules()[label]
    return frozenset().union(
        *map(_needs, rule.deps + rule.get("target_compatible_with"))
    )


def _target(label: str) -> str:
    if label in _rules():
        return f"strake_{_rules()[label].name}"
    if _need(label) == "abseil":
        name = label.partition(":")[2]
        return f"absl::{_ABSEIL_NAMES.get(name, name)}"
    return f"strake_uses::{_need(label)}"


def _paths(labels: Sequence[str]) -> list[str]:
    return [label.removeprefix("//").replace(":", "/") for label in labels]


def _call(function: str, name: str, **lists: Sequence[str]) -> str:
    lines = [f"\n  {key} {' '.join(values)}" for key, values in lists.items() if values]
    return f"{function}({name}{''.join(lines)})"


def _calls(rule: _Rule) -> Iterator[str]:
    needs = sorted(_needs(rule.label))
    if rule.kind == "cc_binary":
        yield _call(
            "_strake_plugin", rule.name, LINKOPTS=rule.get("linkopts"), NEEDS=needs
        )
        return

    headers = rule.get("hdrs")
    for maker in _rules().values():
        if maker.kind == "genrule" and (out := maker.get("outs")[0]) in headers:
            headers.remove(out)
            script = maker.get("cmd")[0].replace("$(SRCS)", "$SRCS")
            script = script.replace("$@", '"$OUT"').replace("$$", "$")
            yield _call(
                "_strake_generate",
                f"OUT {_paths([out])[0]}",
                SRCS=_paths(maker.get("srcs")),
                COMMAND=[f"[==[{script}]==]"],
            )
    sources = _paths(rule.get("srcs"))
    options = rule.get("copts")
    if rule.get("textual_hdrs"):  # Bazel finds these by their paths from the root.
        options.append('"-iquote${PROJECT_SOURCE_DIR}"')
    yield _call(
        "_strake_library",
        rule.name + (" C" if rule.name == "plugin_abi" else ""),
        SRCS=sources,
        HDRS=_paths(headers),
        COPTS=options if sources else [],
        DEFINES=rule.get("defines"),
        LOCAL_DEFINES=rule.get("local_defines"),
        LINKOPTS=rule.get("linkopts"),
        DEPS=[_target(dep) for dep in rule.get("deps")],
        PRIVATE_DEPS=[_target(dep) for dep in rule.get("implementation_deps")],
        NEEDS=needs,
    )


def _dependencies_first() -> list[_Rule]:
    """Returns the public targets and all that they use."""
    rules = _rules()
    order = graphlib.TopologicalSorter[str]()
    seen = set()
    pending = sorted(
        label
        for label, rule in rules.items()
        if rule.is_public and rule.get("testonly") == ["false"]
    )
    while pending:
        label = pending.pop(0)
        if label not in seen:
            seen.add(label)
            deps = [dep for dep in rules[label].deps if dep in rules]
            order.add(label, *deps)
            pending += deps
    order.prepare()
    ordered: list[_Rule] = []
    while ready := sorted(order.get_ready()):
        ordered += (rules[label] for label in ready)
        order.done(*ready)
    return ordered


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if it is stale")
    check = parser.parse_args().check

    lines = ["# Written by generate.py from the BUILD files. Do not edit.", ""]
    lines += (f"_strake_folder({layer})" for layer in _LAYERS)
    lines += (call for rule in _dependencies_first() for call in _calls(rule))
    text = "\n".join(lines) + "\n"
    if not check:
        _OUTPUT.write_text(text)
    elif text != _OUTPUT.read_text():
        sys.exit(f"{_OUTPUT.relative_to(_ROOT)} is stale: run tools/lint/run --fix")


if __name__ == "__main__":
    main()
