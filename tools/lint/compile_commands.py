"""Writes compile_commands.json, for clangd and other tools."""

import argparse
import dataclasses
import json
import pathlib
import subprocess
from collections.abc import Sequence

ROOT = pathlib.Path(__file__).resolve().parents[2]
DEFAULT_BAZEL = str(ROOT / "tools/bazel")

# Its sources need large libraries, which are installed only if one is named.
_PEERS = "benchmarks/peers"

# Compiler options that name the outputs of a real build, and take a value.
_OUTPUT_OPTIONS = ("-o", "-MF")


@dataclasses.dataclass(frozen=True)
class CompileCommand:
    """One entry of a compilation database."""

    directory: str
    file: str
    arguments: tuple[str, ...]


def _run_bazel(bazel: str, *arguments: str) -> str:
    result = subprocess.run(
        [bazel, *arguments], cwd=ROOT, capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        raise SystemExit(result.stderr)
    return result.stdout


def _without_outputs(arguments: Sequence[str]) -> tuple[str, ...]:
    return tuple(
        argument
        for before, argument in zip(["", *arguments], arguments, strict=False)
        if argument not in (*_OUTPUT_OPTIONS, "-MD") and before not in _OUTPUT_OPTIONS
    )


def compile_commands(bazel: str, files: Sequence[str] = ()) -> list[CompileCommand]:
    """Returns how clang compiles each of `files`, or all ours but the peers.

    Also builds what those commands read, but compiles nothing.
    """
    owners = f"//... - //{_PEERS}/..."
    if files:
        owners = f"same_pkg_direct_rdeps(set({' '.join(files)}))"
    configs = ["--config=clang"]
    if any(file.startswith(_PEERS) for file in files):
        configs.append("--config=peers")
    targets = _run_bazel(bazel, "query", f'kind("cc_.* rule", {owners})').split()
    _run_bazel(
        bazel,
        "build",
        *configs,
        "--skip_incompatible_explicit_targets",
        "--aspects=//tools/lint:compile_inputs.bzl%compile_inputs",
        "--output_groups=compile_inputs",
        "--experimental_convenience_symlinks=ignore",
        *targets,
    )
    directory = _run_bazel(bazel, "info", *configs, "execution_root").strip()
    graph = _run_bazel(
        bazel,
        "aquery",
        *configs,
        "--output=jsonproto",
        "--include_artifacts=false",
        f"mnemonic(CppCompile, set({' '.join(targets)}))",
    )
    commands: dict[str, CompileCommand] = {}
    for action in json.loads(graph).get("actions", []):
        arguments = _without_outputs(action["arguments"])
        file = arguments[arguments.index("-c") + 1]
        if not files or file in files:
            commands.setdefault(file, CompileCommand(directory, file, arguments))
    if missing := set(files) - set(commands):
        raise SystemExit(f"no target compiles {', '.join(sorted(missing))}")
    return list(commands.values())


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    entries = [dataclasses.asdict(entry) for entry in compile_commands(DEFAULT_BAZEL)]
    (ROOT / "compile_commands.json").write_text(json.dumps(entries, indent=1))


if __name__ == "__main__":
    main()
