"""Runs clang-tidy, clang's warnings and the layering check on our sources.

A source that passed is not checked again until it, a header that it reads, its
options or the checks change.
"""

import argparse
import concurrent.futures
import functools
import hashlib
import os
import pathlib
import shlex
import subprocess
import sys
from collections.abc import Iterator

from compile_commands import DEFAULT_BAZEL, ROOT, CompileCommand, compile_commands

_CACHE = pathlib.Path(
    os.environ.get("XDG_CACHE_HOME") or pathlib.Path.home() / ".cache"
)
_PASSED = _CACHE / "strake/clang-tidy"
_CONFIG = ROOT / ".clang-tidy"


@functools.cache
def _file_digest(path: pathlib.Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def _run(arguments: list[str], directory: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        arguments, cwd=directory, capture_output=True, text=True, check=False
    )


@functools.cache
def _preprocess(command: CompileCommand) -> subprocess.CompletedProcess[str]:
    """Lists the headers, and is also where layering is checked."""
    return _run([*command.arguments, "-M"], command.directory)


def _inputs(command: CompileCommand) -> list[str]:
    return shlex.split(_preprocess(command).stdout.replace("\\\n", " "))[1:]


def _changed_since(commit: str, commands: list[CompileCommand]) -> Iterator[str]:
    """Yields the changed sources, and one that reads each changed header."""
    diff = ["git", "diff", "--name-only", commit]
    changed = set(subprocess.check_output(diff, cwd=ROOT, text=True).splitlines())
    unread = {name for name in changed if name.endswith(".h")}
    for command in sorted(commands, key=lambda each: each.file not in changed):
        read = unread & {name.split("/strake/")[-1] for name in _inputs(command)}
        if read or command.file in changed:
            unread -= read
            yield command.file


def _tidy(command: CompileCommand, tidy_version: str) -> str | None:
    """Returns the findings, or None if the source passes."""
    inputs = _inputs(command)

    # clang-tidy has its own built-in headers, which the module maps do not list.
    options = [
        option
        for option in command.arguments[1:]
        if not option.startswith(
            ("-fmodule", "-Xclang", "-fno-cxx-modules", "-no-canonical")
        )
    ]
    key = hashlib.sha256(repr((tidy_version, options)).encode())
    for name in [str(_CONFIG), *(name for name in inputs if not name.endswith("map"))]:
        key.update(_file_digest(pathlib.Path(command.directory, name)))
    stamp = _PASSED / key.hexdigest()
    if stamp.exists():
        return None

    tidy = ["clang-tidy", "--quiet", f"--config-file={_CONFIG}", command.file, "--"]
    options = [option for option in options if option not in ("-c", command.file)]
    # Under -Werror, a warning could not be turned off in .clang-tidy.
    result = _run([*tidy, *options, "-Wno-error"], command.directory)
    if result.returncode != 0:
        return result.stdout + result.stderr
    stamp.touch()
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="from the root; all by default")
    parser.add_argument("--bazel", default=DEFAULT_BAZEL)
    parser.add_argument("--since", metavar="COMMIT", help="tidy only what is newer")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()

    commands = compile_commands(arguments.bazel, arguments.files)
    version = subprocess.check_output(["clang-tidy", "--version"], text=True)
    _PASSED.mkdir(parents=True, exist_ok=True)
    with concurrent.futures.ThreadPoolExecutor(arguments.jobs) as pool:
        faults = [
            each.stderr for each in pool.map(_preprocess, commands) if each.returncode
        ]
        print(*faults, sep="", end="", flush=True)
        failures = len(faults)
        if arguments.since:
            chosen = set(_changed_since(arguments.since, commands))
            commands = [command for command in commands if command.file in chosen]
        for findings in pool.map(lambda command: _tidy(command, version), commands):
            if findings is not None:
                failures += 1
                print(findings, flush=True)
    print(f"clang-tidy: {len(commands)} sources, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
