"""Checks `strake tensors` and `strake convert` on weight files.

The oracles are the formats' own libraries, and ml_dtypes.
"""

import argparse
import dataclasses
import json
import os
import pty
import resource
import signal
import struct
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes
import numpy as np
import safetensors
from gguf import GGMLQuantizationType as GgufType

Checks = Iterator[tuple[str, bool]]

_MIB = 1 << 20
_BLOCKS = "Q4_0 Q4_1 Q5_0 Q5_1 Q8_0 Q2_K Q3_K Q4_K Q5_K Q6_K".split()


@dataclasses.dataclass
class Strake:
    """The command line. A failure ends the check."""

    path: Path

    def run(self, *arguments: str | Path) -> bytes:
        return subprocess.check_output([self.path, *arguments])

    def list(self, file: str | Path) -> Any:
        return json.loads(self.run("tensors", file, "--json"))


def _load(file: str | Path) -> dict[str, Any]:
    data = Path(file).read_bytes()
    return dict(safetensors.deserialize(data))  # type: ignore[no-untyped-call]


def _public_safetensors(strake: Strake, data: Path) -> Checks:
    whole = data / "weights/model.safetensors"
    index = data / "weights/sharded/model.safetensors.index.json"
    shards = sorted(index.parent.glob("*.safetensors"))
    for file, parts in [(whole, [whole]), (index, shards)]:
        wanted = {name: entry for part in parts for name, entry in _load(part).items()}
        listed = {each["name"]: each["dims"] for each in strake.list(file)["tensors"]}
        yield f"{file} is listed", listed == {n: e["shape"] for n, e in wanted.items()}
        strake.run("convert", file, "out.safetensors")
        yield f"{file} is copied", _load("out.safetensors") == wanted
        for name, entry in wanted.items():
            strake.run("convert", file, "out.npy", "--tensor", name, "--dtype", "f64")
            # Each is named for its NumPy type.
            values = np.frombuffer(entry["data"], name.rpartition("_")[0])
            values = values.astype(np.float64).reshape(entry["shape"])
            yield name, np.array_equal(np.load("out.npy"), values)


def _types_that_numpy_lacks(strake: Strake) -> Checks:
    values = np.array([0.5, 1, 2, 4], np.float32)
    np.save("in.npy", values)
    for ours, theirs, dtype in [
        ("bf16", "BF16", ml_dtypes.bfloat16),
        ("f8e4m3fn", "F8_E4M3", ml_dtypes.float8_e4m3fn),
        ("f8e5m2", "F8_E5M2", ml_dtypes.float8_e5m2),
        ("f8e8m0", "F8_E8M0", ml_dtypes.float8_e8m0fnu),
        ("f4e2m1", "F4", ml_dtypes.float4_e2m1fn),
    ]:
        strake.run("convert", "in.npy", "out.safetensors", "--dtype", ours)
        data = values.astype(dtype).view(np.uint8)
        if theirs == "F4":
            data = (data[0::2] | data[1::2] << 4).astype(np.uint8)
        wanted = {"in": {"dtype": theirs, "shape": [4], "data": data.tobytes()}}
        yield ours, _load("out.safetensors") == wanted


def _write_gguf(name: str, types: Sequence[GgufType], per_part: int = 0) -> list[Path]:
    """A tensor of random bytes for each type."""
    random = np.random.default_rng(0)
    writer = gguf.GGUFWriter(name, "test", split_max_tensors=per_part)
    for each in types:
        shape = (2, 3, 2 * gguf.GGML_QUANT_SIZES[each][1])
        data = random.integers(0, 256, shape, np.uint8)
        writer.add_tensor(each.name, data, raw_dtype=each)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return writer.format_shard_names(Path(name))


def _gguf_is_listed(strake: Strake, parts: list[Path]) -> Checks:
    readers = [gguf.GGUFReader(part) for part in parts]
    listing = strake.list(parts[-1])
    keys = ["name", "dims", "byte_offset", "byte_size"]
    found = [[tensor[key] for key in keys] for tensor in listing["tensors"]]
    wanted = [
        [tensor.name, tensor.shape.tolist()[::-1], tensor.data_offset, tensor.n_bytes]
        for reader in readers
        for tensor in reader.tensors
    ]
    yield f"{parts[0]} is listed", found == wanted
    for key, field in readers[0].fields.items():
        if key.startswith("GGUF."):
            continue
        value = listing["metadata"][key]
        if field.types[-1] == gguf.GGUFValueType.FLOAT32:
            value = np.float32(value).tolist()
        yield f"{parts[0]}: {key}", value == field.contents()


def _gguf_is_decoded(strake: Strake, parts: list[Path]) -> Checks:
    strake.run("convert", parts[0], "out.safetensors", "--dtype", "f32")
    found = _load("out.safetensors")
    for tensor in (each for part in parts for each in gguf.GGUFReader(part).tensors):
        with np.errstate(invalid="ignore"):
            wanted = gguf.quants.dequantize(tensor.data, tensor.tensor_type)
        entry = found[tensor.name]
        values = np.frombuffer(entry["data"], np.float32).reshape(entry["shape"])
        yield f"{parts[0]}: {tensor.name}", np.array_equal(values, wanted, True)


def _gguf_files(strake: Strake, data: Path) -> Checks:
    # gguf-py and ggml disagree on the size of Q8_1, which no model holds.
    every_type = [each for each in GgufType if each != GgufType.Q8_1]
    yield from _gguf_is_listed(strake, _write_gguf("every.gguf", every_type))
    types = [GgufType[name] for name in [*_BLOCKS, "F32", "F16", "BF16"]]
    for parts in [
        _write_gguf("split.gguf", types, per_part=5),
        *(
            [data / f"models/stories260k/stories260k-{name}.gguf"]
            for name in ["f32", "q8_0", "q4_0"]
        ),
    ]:
        yield from _gguf_is_listed(strake, parts)
        yield from _gguf_is_decoded(strake, parts)

    # llama-quantize made the other two files from this one.
    stories = data / "models/stories260k/stories260k-f32.gguf"
    for name in ["q8_0", "q4_0"]:
        for tensor in gguf.GGUFReader(str(stories).replace("f32", name)).tensors:
            if tensor.tensor_type.name.lower() == name:
                flags = ["--tensor", tensor.name, "--quantize", name]
                strake.run("convert", stories, "out.npy", *flags)
                yield str(flags), np.array_equal(np.load("out.npy"), tensor.data)


def _write_zeros(count: int, size: int) -> None:
    """Writes zeros.safetensors, which takes no room on the disk."""
    entry = '"%d":{"dtype":"F32","shape":[%d],"data_offsets":[%d,%d]}'
    entries = (entry % (i, size // 4, i * size, (i + 1) * size) for i in range(count))
    header = ("{" + ",".join(entries) + "}").encode()
    with open("zeros.safetensors", "wb") as file:
        file.write(struct.pack("<Q", len(header)) + header)
        file.truncate(file.tell() + count * size)


def _large_files(strake: Strake) -> Checks:
    def cap_address_space() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (256 * _MIB, 256 * _MIB))

    convert = [str(strake.path), "convert", "zeros.safetensors", "half.safetensors"]
    convert += ["--dtype", "f16"]
    _write_zeros(16, 32 * _MIB)
    quiet = subprocess.run(convert, capture_output=True, preexec_fn=cap_address_space)
    yield "512 MiB convert in 256", (quiet.returncode, quiet.stderr) == (0, b"")
    os.remove("half.safetensors")

    _write_zeros(10_000, 32 * _MIB)
    files = os.listdir()
    screen, terminal = pty.openpty()
    with subprocess.Popen(convert, stderr=terminal) as process:
        os.close(terminal)
        try:
            shown = os.read(screen, 100)
        finally:
            process.terminate()
    os.close(screen)
    yield "a terminal shows progress", b"0% of 312.5 GiB, tensor 1 of 10000" in shown
    is_ended = process.returncode == -signal.SIGTERM
    yield "an interrupt leaves no file", is_ended and os.listdir() == files

    for count, exit_code in [(1 << 20, 0), ((1 << 20) + 1, 1)]:
        _write_zeros(count, 4)
        take = [*convert, "--tensor", "7"]
        result = subprocess.run(take, capture_output=True)
        is_refused = b"limit of 1048576" in result.stderr
        yield f"{count} tensors", result.returncode == is_refused == exit_code


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strake", required=True, type=Path)
    parser.add_argument("--data", required=True, type=Path)
    arguments = parser.parse_args()
    strake, data = Strake(arguments.strake.absolute()), arguments.data.absolute()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        checks = [
            *_public_safetensors(strake, data),
            *_types_that_numpy_lacks(strake),
            *_gguf_files(strake, data),
            *_large_files(strake),
        ]
    failures = [name for name, holds in checks if not holds]
    for name in failures:
        print(f"FAILED: {name}")
    print(f"weight files: {len(checks)} checks, {len(failures)} failures")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
