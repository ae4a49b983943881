"""Runs random ONNX models with `strake run`, and compares them with NumPy.

Each model is a seeded tangle of views, copies, arithmetic and nested control
flow, so values cross between layouts and backends and buffers are reused in
ways that no fixed test foresees. Every value is a small whole number, which
makes each backend's result exact, in f16 too.
"""

import argparse
import itertools
import pathlib
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
from support import onnx

Array = npt.NDArray[Any]
Values = dict[str, Array]

_MAX_ELEMENTS = 2000
_MAX_EXACT_IN_F16 = 2048


def _windows(x: Array, size: int, stride: int, pad: int, fill: float) -> Array:
    padded = np.pad(x, [(0, 0)] * 2 + [(pad, pad)] * 2, constant_values=fill)
    view = np.lib.stride_tricks.sliding_window_view(padded, (size, size), (2, 3))
    return np.asarray(view[:, :, ::stride, ::stride])


class InexactError(Exception):
    """A value is too large for f16 to hold exactly."""


class Graph:
    """Grows an ONNX graph at random, together with its NumPy twin."""

    def __init__(self, rng: random.Random, names: Iterator[str], outer: Values):
        self.rng = rng
        self.names = names
        self.values = dict(outer)  # Examples, for their shapes.
        self.pool = [name for name in outer if outer[name].dtype == np.float32]
        self.inputs: list[str] = []
        self.message = b""
        self.steps: list[Callable[[Values], None]] = []

    def evaluate(self, given: Values) -> Values:
        values = dict(given)
        for step in self.steps:
            step(values)
        return values

    def serialize(self, outputs: Sequence[str]) -> bytes:
        return self.message + onnx.inputs(*self.inputs) + onnx.outputs(*outputs)

    def numbers(self, shape: Sequence[int], bound: int = 1) -> Array:
        source = np.random.default_rng(self.rng.getrandbits(32))
        return source.integers(-bound, bound + 1, tuple(shape)).astype(np.float32)

    def input(self, example: Array) -> str:
        self.inputs.append(next(self.names))
        self.values[self.inputs[-1]] = example
        if example.dtype == np.float32:
            self.pool.append(self.inputs[-1])
        return self.inputs[-1]

    def constant(self, value: npt.ArrayLike) -> str:
        array, name = np.asarray(value), next(self.names)
        self.message += onnx.constant(name, array)
        self.steps.append(lambda values: values.update({name: array}))
        self.steps[-1](self.values)
        return name

    def node(
        self,
        op: str,
        inputs: Sequence[str],
        compute: Callable[[Values], Sequence[Array]],
        **attributes: onnx.Attribute,
    ) -> list[str]:
        examples = compute(self.values)
        outputs = [next(self.names) for _ in examples]

        def step(values: Values) -> None:
            for name, result in zip(outputs, compute(values), strict=True):
                if np.abs(result.astype(float)).max(initial=0) > _MAX_EXACT_IN_F16:
                    raise InexactError
                values[name] = result

        self.steps.append(step)
        step(self.values)
        self.message += onnx.node(op, inputs, outputs, **attributes)
        for name, example in zip(outputs, examples, strict=True):
            if example.dtype == np.float32 and 0 < example.size < _MAX_ELEMENTS:
                self.pool.append(name)
        return outputs

    def op(
        self,
        op: str,
        inputs: Sequence[str],
        function: Callable[..., Any],
        **attributes: onnx.Attribute,
    ) -> str:
        def compute(values: Values) -> list[Array]:
            return [np.asarray(function(*(values[name] for name in inputs)))]

        return self.node(op, inputs, compute, **attributes)[0]

    def pick(self) -> str:
        return self.rng.choice(self.pool[-4:] + self.pool)

    def pick_like(self, other: str) -> str:
        shape = self.values[other].shape
        return self.rng.choice(
            [other] + [name for name in self.pool if self.values[name].shape == shape]
        )

    def grow(self, count: int, depth: int) -> None:
        kinds = [self.elementwise, self.product, self.window, self.view] * 3
        for _ in range(count):
            if depth > 0 and self.rng.random() < 0.15:
                self.rng.choice([self.branch, self.loop])(depth - 1)
            else:
                self.rng.choice([*kinds, self.concat])(self.pick())

    def elementwise(self, x: str) -> None:
        shape = self.values[x].shape
        if self.rng.random() < 0.3:
            self.op("Relu", [x], lambda a: np.maximum(a, np.float32(0)))
            return
        small = [self.rng.choice([dim, 1]) for dim in shape[self.rng.randint(0, 2) :]]
        y = self.rng.choice([self.pick_like(x), self.constant(self.numbers(small))])
        op, function = self.rng.choice(
            [
                ("Add", np.add),
                ("Sum", np.add),
                ("Sub", np.subtract),
                ("Mul", np.multiply),
            ]
        )
        self.op(op, self.rng.sample([x, y], 2), function)

    def product(self, x: str) -> None:
        shape = self.values[x].shape
        if not shape:
            return
        weights = self.constant(self.numbers([shape[-1], self.rng.randint(1, 9)]))
        if len(shape) == 2 and self.rng.random() < 0.5:
            self.op("Gemm", [x, x], lambda a, b: a @ b.T, transB=1)
        else:
            self.op("MatMul", [x, weights], np.matmul)

    def window(self, x: str) -> None:
        shape = self.values[x].shape
        if len(shape) != 4:
            return
        size = self.rng.randint(1, min(3, *shape[2:]))
        stride, pad = self.rng.randint(1, 2), self.rng.randrange(size)
        attributes: dict[str, onnx.Attribute] = {
            "kernel_shape": [size] * 2,
            "strides": [stride] * 2,
            "pads": [pad] * 4,
        }

        def max_pool(a: Array) -> Any:
            return _windows(a, size, stride, pad, -np.inf).max(axis=(4, 5))

        def convolve(a: Array, w: Array) -> Any:
            return np.einsum("nchwij,ocij->nohw", _windows(a, size, stride, pad, 0), w)

        if self.rng.random() < 0.3:
            self.op("MaxPool", [x], max_pool, **attributes)
        else:
            channels = self.rng.choice([1, 3, 8, 16, 17])
            weights = self.constant(self.numbers([channels, shape[1], size, size]))
            self.op("Conv", [x, weights], convolve, **attributes)

    def view(self, x: str) -> None:
        shape = self.values[x].shape
        if not shape:
            self.op("Identity", [x], lambda a: a)
            return
        order = self.rng.sample(range(len(shape)), len(shape))
        axis, kind = order[0], self.rng.randrange(6)
        if kind == 0:
            self.op("Transpose", [x], lambda a: a.transpose(order), perm=order)
        elif kind == 1:
            dims = [shape[i] for i in order] + [1] * (4 - len(shape))
            self.op("Reshape", [x, self.constant(dims)], np.reshape)
        elif kind == 2:
            rows = int(np.prod(shape[:axis]))
            self.op("Flatten", [x], lambda a: a.reshape(rows, -1), axis=axis)
        elif kind == 3:
            axes = self.constant([axis])
            self.op("ReduceSum", [x, axes], lambda a, _: a.sum(axis), keepdims=0)
        else:
            step = self.rng.choice([1, 1, 2, -1, -2])
            start = self.rng.randrange(-shape[axis], shape[axis])
            end = self.rng.choice([99 * step, self.rng.randint(-9, 9)])
            index = (slice(None),) * axis + (slice(start, end, step),)
            bounds = [self.constant([each]) for each in (start, end, axis, step)]
            self.op("Slice", [x, *bounds], lambda a, *_: a[index])

    def concat(self, x: str) -> None:
        if rank := self.values[x].ndim:
            axis = self.rng.randrange(-rank, rank)
            parts = [x, self.pick_like(x)]
            self.op("Concat", parts, lambda *a: np.concatenate(a, axis), axis=axis)

    def condition(self) -> str:
        def total() -> str:
            first = self.op(
                "Flatten", [self.pick()], lambda a: a.reshape(1, -1), axis=0
            )
            return self.op("ReduceSum", [first], np.sum, keepdims=0)

        return self.op("Less", [total(), total()], np.less)

    def branch(self, depth: int) -> None:
        condition, likes = self.condition(), [self.pick(), self.pick()]
        bodies = [self.body(), self.body()]
        results = []
        for body in bodies:
            body.grow(4, depth)
            results.append([body.pick_like(like) for like in likes])

        def compute(values: Values) -> list[Array]:
            taken = 0 if values[condition] else 1
            inner = bodies[taken].evaluate(values)
            return [inner[name] for name in results[taken]]

        self.node(
            "If",
            [condition],
            compute,
            then_branch=bodies[0].serialize(results[0]),
            else_branch=bodies[1].serialize(results[1]),
        )

    def loop(self, depth: int) -> None:
        trips, first = self.rng.randint(0, 3), self.pick()
        initial = [first, self.pick_like(first)]
        body = self.body()
        body.input(np.asarray(0))
        condition = body.input(np.asarray(True))
        carried = [body.input(self.values[name]) for name in initial]
        body.grow(4, depth)
        results, scan = [body.pick_like(name) for name in carried], body.pick()

        def compute(values: Values) -> list[Array]:
            state = [values[name] for name in initial]
            stack = np.zeros((trips, *body.values[scan].shape), np.float32)
            for trip in range(trips):
                inner = body.evaluate(values | dict(zip(carried, state, strict=True)))
                state, stack[trip] = [inner[name] for name in results], inner[scan]
            return [*state, stack]

        message = body.serialize([condition, *results, scan])
        self.node("Loop", [self.constant(trips), "", *initial], compute, body=message)

    def body(self) -> "Graph":
        return Graph(
            self.rng, self.names, {name: self.values[name] for name in self.pool}
        )


def _check(strake: str, backends: str, seed: int, folder: pathlib.Path) -> str | None:
    """Returns what is wrong, if anything."""
    rng = random.Random(seed)
    graph = Graph(rng, (f"v{i}" for i in itertools.count()), {})
    shape = [rng.randint(1, 2), rng.choice([1, 3, 16]), rng.randint(3, 7), 5]
    inputs = [graph.input(graph.numbers(shape)) for _ in range(2)]
    graph.grow(25, depth=2)
    outputs = [graph.pool[-1], *(graph.pick() for _ in range(4))]
    (folder / "model.onnx").write_bytes(onnx.model(graph.serialize(outputs)))
    for name in inputs:
        np.save(folder / name, graph.values[name])
    files = ["model.onnx", *(f"{name}.npy" for name in inputs)]
    command = [strake, "run", *files, "--output-dir", ".", "--backends", backends]
    result = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        return f"exit code {result.returncode}: {result.stderr}"
    for i, name in enumerate(outputs):
        if not np.array_equal(np.load(folder / f"output_{i}.npy"), graph.values[name]):
            return f"output {i} differs from NumPy's\n{result.stdout}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strake", required=True, type=pathlib.Path)
    parser.add_argument("--data", help="not used")
    parser.add_argument("--models", type=int, default=100, help="for each backend list")
    parser.add_argument("--backends", nargs="+", default=["cpu", "sim"])
    arguments = parser.parse_args()
    seeds = itertools.count()
    for backends in arguments.backends:
        passed = 0
        while passed < arguments.models:
            seed = next(seeds)
            with tempfile.TemporaryDirectory() as folder:
                try:
                    fault = _check(
                        str(arguments.strake.absolute()),
                        backends,
                        seed,
                        pathlib.Path(folder),
                    )
                except InexactError:
                    continue
            if fault is not None:
                print(f"seed {seed} on {backends}: {fault}", file=sys.stderr)
                return 1
            passed += 1
        print(f"{passed} random models on {backends} give NumPy's results")
    return 0


if __name__ == "__main__":
    sys.exit(main())
