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


def _check(command: CompileCommand, tidy_version: str) -> str | None:
    """Returns the findings, or None if the source passes."""
    # The preprocessor lists the headers, and is also where layering is checked.
    listing = _run([*command.arguments, "-M"], command.directory)
    if listing.returncode != 0:
        return listing.stderr
    inputs = shlex.split(listing.stdout.replace("\\\n", " "))[1:]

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
    result = _run(tidy + options, command.directory)
    if result.returncode != 0:
        return result.stdout + result.stderr
    stamp.touch()
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", help="from the root; all by default")
    parser.add_argument("--bazel", default=DEFAULT_BAZEL)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    arguments = parser.parse_args()

    commands = compile_commands(arguments.bazel, arguments.files)
    version = subprocess.check_output(["clang-tidy", "--version"], text=True)
    _PASSED.mkdir(parents=True, exist_ok=True)
    failures = 0
    with concurrent.futures.ThreadPoolExecutor(arguments.jobs) as pool:
        for findings in pool.map(lambda command: _check(command, version), commands):
            if findings is not None:
                failures += 1
                print(findings, flush=True)
    print(f"clang-tidy: {len(commands)} sources, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
