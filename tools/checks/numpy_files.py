"""Checks .npy files and `strake convert` against NumPy, in both directions."""

import argparse
import itertools
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
Version = tuple[int, int]

DTYPES = ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]
VERSIONS: list[Version] = [(1, 0), (2, 0), (3, 0)]
SHAPES = [(), (0,), (1,), (7,), (3, 0, 2), (2621, 401), (2, 1) * 6]


class Converter:
    """Runs `strake convert` on arrays, and counts what went wrong."""

    def __init__(self, strake: Path, folder: Path) -> None:
        self.strake = strake
        self.source = folder / "in.npy"
        self.target = folder / "out.npy"
        self.checks = 0
        self.failures = 0

    def run(self, array: Array, flags: str, version: Version | None) -> str:
        """Returns the error message, which is empty on success."""
        with self.source.open("wb") as file:
            np.lib.format.write_array(file, array, version)
        return self.run_on_source(flags)

    def run_on_source(self, flags: str) -> str:
        self.target.unlink(missing_ok=True)
        result = subprocess.run(
            [self.strake, "convert", self.source, self.target, *flags.split()],
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode not in (0, 1):
            sys.exit(f"strake exited with {result.returncode}: {result.stderr}")
        return result.stderr

    def report(self, passed: bool, array: Array, detail: str) -> None:
        self.checks += 1
        if not passed:
            self.failures += 1
            print(f"FAILED {array.dtype.str} {array.shape}: {detail}")

    def expect(
        self, array: Array, flags: str, wanted: Array, version: Version | None = None
    ) -> None:
        error = self.run(array, flags, version)
        passed = not error and same_bits(np.load(self.target), wanted)
        self.report(passed, array, f"{flags} version {version} {error}")

    def expect_refusal(self, array: Array, reason: str) -> None:
        error = self.run(array, "", None)
        passed = reason in error and str(self.source) in error
        self.report(passed and not self.target.exists(), array, f"{reason}? {error}")


def same_bits(a: Array, b: Array) -> bool:
    return (a.dtype, a.shape, a.tobytes()) == (b.dtype, b.shape, b.tobytes())


def noise(dtype: str, shape: tuple[int, ...]) -> Array:
    """Any bits that the type can hold, NaN payloads among them."""
    count = int(np.prod(shape)) * np.dtype(dtype).itemsize
    limit = 2 if dtype == "b1" else 256
    data = np.random.default_rng(count).integers(limit, size=count, dtype=np.uint8)
    return data.view(dtype).reshape(shape)


def stored_forms(array: Array) -> Iterator[Array]:
    """The same values in each byte order and axis order."""
    for form in (array, array.byteswap().view(array.dtype.newbyteorder())):
        yield form
        yield form.copy(order="F")


def check_formats(convert: Converter) -> None:
    for dtype, version in itertools.product(DTYPES, VERSIONS):
        array = noise(dtype, (3, 4, 5))
        for form in stored_forms(array):
            convert.expect(form, "", array, version)
    for shape in SHAPES:
        array = noise("f4", shape)
        for form in stored_forms(array):
            convert.expect(form, "", array)


def check_type_spellings(convert: Converter) -> None:
    """Every letter and name that this NumPy has for one of our types."""
    letters = itertools.product(["", *"<>=|"], [*np.typecodes["All"], *DTYPES])
    for descr in [*map("".join, letters), *np.sctypeDict]:
        dtype = np.dtype(descr)
        if dtype.str[1:] not in DTYPES:
            continue
        with convert.source.open("wb") as file:
            header = {"descr": descr, "fortran_order": False, "shape": (5,)}
            np.lib.format.write_array_header_1_0(file, header)
            file.write(noise(dtype.str[1:], (5,)).tobytes())
        wanted = np.load(convert.source).astype(dtype.newbyteorder("<"))
        error = convert.run_on_source("")
        passed = not error and same_bits(np.load(convert.target), wanted)
        convert.report(passed, wanted, f"descr {descr!r} {error}")


def check_layouts(convert: Converter) -> None:
    image = noise("i2", (2, 17, 9, 5))
    padded = np.pad(image, [(0, 0), (0, 15), (0, 0), (0, 0)])
    stored = {
        "nhwc": image.transpose(0, 2, 3, 1),
        "nChw16c": padded.reshape(2, 2, 16, 9, 5).transpose(0, 1, 3, 4, 2),
        "FRACTAL_NZ": np.pad(image, [(0, 0), (0, 0), (0, 7), (0, 11)]).reshape(
            2, 17, 1, 1, 16, 16
        ),
    }
    for tag, wanted in stored.items():
        convert.expect(image, f"--to {tag}", wanted)
        for form in stored_forms(wanted.copy()):
            convert.expect(form, f"--from {tag} --dims 2x17x9x5", image)


def check_numbers(convert: Converter) -> None:
    random = np.random.default_rng(0)
    wide = random.normal(size=4000) * 2.0 ** random.integers(-30, 20, size=4000)
    reals = np.concatenate([wide, np.arange(-300, 300) / 2]).astype("f4")
    with np.errstate(over="ignore"):
        convert.expect(reals, "--dtype f16", reals.astype("f2"))
        convert.expect(wide, "--dtype f16", wide.astype("f2"))
    convert.expect(reals, "--dtype s8", np.rint(reals).clip(-128, 127).astype("i1"))

    scale = np.float32(0.3)
    levels = (np.rint(reals / scale) + 7).clip(0, 255).astype("u1")
    flags = "--scale 0.3 --zero-point 7 --dtype"
    convert.expect(reals, f"{flags} u8", levels)
    convert.expect(levels, f"{flags} f32", (levels.astype("f4") - 7) * scale)

    pixels = noise("u1", (4, 5, 3))
    mean, gain = np.array([[123.7, 116.3, 103.5], [0.017, 0.018, -0.02]], "f4")
    flags = "--from-offset 123.7,116.3,103.5 --from-scale 0.017,0.018,-0.02"
    normal = (pixels - mean) * gain
    convert.expect(pixels, f"{flags} --from-axis -1 --dtype f32", normal)
    steps = np.array([0.01, 0.02, 0.03, 0.04], "f4").reshape(4, 1, 1)
    codes = (np.rint(normal / steps) - 3).clip(-128, 127).astype("i1")
    flags = "--to-scale 0.01,0.02,0.03,0.04 --to-zero-point -3 --to-axis 0"
    convert.expect(normal, f"{flags} --dtype s8", codes)

    # A bf16 is the top half of an f32. ml_dtypes saves it as two untyped bytes.
    halves = (reals.view("u4") >> 16).astype("u2")
    exact = (halves.astype("u4") << 16).view("f4")
    convert.expect(exact, "--dtype bf16", halves)
    for form in (halves, halves.view("V2")):
        convert.expect(form, "--from-dtype bf16 --dtype f32", exact)

    nibbles = noise("u1", (3, 8)) & 15
    packed = nibbles[:, 0::2] | nibbles[:, 1::2] << 4
    convert.expect(nibbles, "--dtype u4", packed)
    convert.expect(packed, "--from-dtype u4 --dtype u8", nibbles)

    # ml_dtypes saves each int4 in the low half of an untyped byte.
    signed = nibbles.astype("i1") - 8
    for form in (signed, signed.copy(order="F"), (signed & 15).view("V1")):
        convert.expect(form, "--from-dtype s4 --dtype s8", signed)


def check_refusals(convert: Converter) -> None:
    reasons: list[tuple[npt.DTypeLike, str]] = [
        ("c8", "complex"),
        ("longdouble", "extended-precision"),
        ("S3", "text"),
        ("U3", "text"),
        ("M8[s]", "dates"),
        ("m8[ms]", "times"),
        ("O", "pickled"),
        ("V2", "untyped"),
        ("f4,i2", "structured"),
    ]
    for dtype, reason in reasons:
        convert.expect_refusal(np.zeros(2, dtype), reason)
    convert.expect_refusal(np.zeros((1,) * 13), "at most 12")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strake", type=Path, required=True)
    parser.add_argument("--data", help="unused: every check takes it")
    strake = parser.parse_args().strake.absolute()
    with tempfile.TemporaryDirectory() as folder:
        convert = Converter(strake, Path(folder))
        check_formats(convert)
        check_type_spellings(convert)
        check_layouts(convert)
        check_numbers(convert)
        check_refusals(convert)
    print(f"NumPy {np.__version__}: {convert.failures} of {convert.checks} failed")
    return 1 if convert.failures else 0


if __name__ == "__main__":
    sys.exit(main())
