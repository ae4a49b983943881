"""Takes the command line to each limit and past it, with little memory.

At a limit it must succeed. Past one, or out of memory, it must exit with 1 and
name the cause: never abort, and never run into the cap on processor time.
"""

import argparse
import dataclasses
import functools
import os
import pathlib
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator

import numpy as np
from support import onnx

_MIB = 1 << 20
_GIB = 1 << 30
_CPU_SECONDS = 60
_TEMPLATE = pathlib.Path(__file__).parents[2] / "examples/platform/Kestrel2.ini"


@dataclasses.dataclass
class Case:
    """A command line whose files are in the current folder."""

    name: str
    arguments: list[str]
    error: str | None = None  # Part of the message, if the command must fail.
    memory_bytes: int = 256 * _MIB


def _layout_cases() -> Iterator[Case]:
    for count, error in [(12, None), (13, "at most 12")]:
        tag, dims = "mlkjihgfedcba"[-count:], "x".join("2" * count)
        plain = ["--from", tag[::-1]]
        yield Case(f"rank {count}", ["layout", tag, "--dims", dims, *plain], error)
        blocks = "AB" + ("2a2b" * count)[: 2 * count]
        arguments = ["layout", blocks, "--dims", "99x99", "--from", "ab"]
        yield Case(f"{count} blocks", arguments, error)


def _platform_cases() -> Iterator[Case]:
    keys = b"".join(b"%x=1\n" % number for number in range(1_900_000))
    text = (_TEMPLATE.read_bytes() + b"[Extra]\n" + keys).ljust(16 * _MIB, b"\n")
    file = pathlib.Path("chip.ini")
    show = ["platform", "show", file.name, "--json"]
    file.write_bytes(text)
    yield Case("a platform file of 16 MiB", show, None, _GIB)
    yield Case("too little memory to parse it", show, "out of memory")
    yield Case("too little memory to show it", show, "out of memory", 600 * _MIB)
    file.write_bytes(text + b"\n")
    yield Case("a larger platform file", show, "limit of 16 MiB")


def _npy_cases() -> Iterator[Case]:
    def convert(count: int, header_bytes: int) -> list[str]:
        header = b"{'descr': '|u1', 'fortran_order': False, 'shape': (%d,)}" % count
        start = b"\x93NUMPY\2\0" + header_bytes.to_bytes(4, "little")
        content = start + header.ljust(header_bytes - 1) + b"\n\7"
        pathlib.Path("in.npy").write_bytes(content)
        return ["convert", "in.npy", "out.npy"]

    yield Case("a .npy header of 1 MiB", convert(1, _MIB))
    yield Case("a larger .npy header", convert(1, _MIB + 1), "1 MiB")
    yield Case("a .npy that claims 1 TiB", convert(1 << 40, 116), str(1 << 40))


def _run_model(graph: bytes) -> list[str]:
    pathlib.Path("model.onnx").write_bytes(onnx.model(graph))
    np.save("x.npy", np.ones(1, np.float32))
    return ["run", "model.onnx", "x.npy", "--output-dir", "."]


def _nested_loops(depth: int, trips: int, core: bytes) -> bytes:
    """Loops round `core`, which makes y0 from x0."""
    graph = core
    for level in range(1, depth + 1):
        go_on, x, y = f"go_on{level}", f"x{level - 1}", f"y{level - 1}"
        body = onnx.inputs(f"trip{level}", go_on, x) + graph + onnx.outputs(go_on, y)
        graph = onnx.node("Loop", ["trips", "", f"x{level}"], [f"y{level}"], body=body)
    start = onnx.inputs(f"x{depth}")
    return onnx.constant("trips", trips) + start + graph + onnx.outputs(f"y{depth}")


def _model_cases() -> Iterator[Case]:
    relu = onnx.node("Relu", ["x0"], ["y0"])
    grow = onnx.node("Concat", ["x0", "x1"], ["y0"], axis=0)
    double = onnx.node("Concat", ["x0", "x0"], ["y0"], axis=0)
    for name, depth, trips, core, error in [
        ("64 nested loops", 64, 1, relu, None),
        ("65 nested loops", 65, 1, relu, "limit of 64"),
        ("a million trips", 1, 10**6, relu, None),
        ("one trip more", 1, 10**6 + 1, relu, "cannot end within the limit"),
        ("2^64 trips, two to a loop", 64, 2, relu, "limit of 1000000 trips"),
        ("a loop that unrolls for ever", 1, 2**63 - 1, grow, "100000 operators"),
        ("a value that doubles", 1, 60, double, "limit of 8 GiB"),
    ]:
        yield Case(name, _run_model(_nested_loops(depth, trips, core)), error)

    claim = onnx.constant("w", [1], claimed_dims=[1 << 37]) + onnx.outputs("w")
    run = _run_model(claim)
    yield Case("a tensor that claims 1 TiB", run, str(1 << 40))
    run = _run_model(onnx.node("Relu", [""] * 10_000_000, ["y"]))
    yield Case("too little memory to decode a model", run, "onnx: out of memory")
    os.truncate("model.onnx", 2 * _GIB)
    yield Case("too little memory to read a model", run, "onnx: out of memory")
    os.truncate("model.onnx", 2 * _GIB + 1)
    yield Case("a model over 2 GiB", run, "limit of 2 GiB")


def _set_caps(memory_bytes: int) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (memory_bytes, memory_bytes))
    resource.setrlimit(resource.RLIMIT_CPU, (_CPU_SECONDS, _CPU_SECONDS))
    # Each thread's stack counts as data, and there is a thread for each core.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])


def _holds(strake: pathlib.Path, case: Case) -> bool:
    result = subprocess.run(
        [strake, *case.arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        check=False,
        preexec_fn=functools.partial(_set_caps, case.memory_bytes),
    )
    exit_code = 0 if case.error is None else 1
    if result.returncode == exit_code and (case.error or "") in result.stderr:
        return True
    print(
        f"{case.name}: expected {case.error or 'success'}, "
        f"found exit code {result.returncode}: {result.stderr}",
        file=sys.stderr,
    )
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strake", required=True, type=pathlib.Path)
    parser.add_argument("--data", help="not used")
    strake = parser.parse_args().strake.absolute()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        results = [
            _holds(strake, case)
            for cases in [_layout_cases, _platform_cases, _npy_cases, _model_cases]
            for case in cases()
        ]
    print(f"{sum(results)} of {len(results)} cases at and past the limits hold")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
