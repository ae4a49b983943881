"""Checks DLPack exchange, ReadNpy() and WriteNpy() against NumPy.

Needs NumPy 2.1 or later, and //tools/checks:numpy_bridge.so built beside strake.
"""

import argparse
import ctypes
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy_files import DTYPES, Array, noise, same_bits

POINTER = ctypes.c_void_p
TEXT = ctypes.c_char_p

# A capsule keeps a pointer to its name, so these must live on.
NAMES = {True: b"dltensor_versioned", False: b"dltensor"}
USED_NAMES = {versioned: b"used_" + name for versioned, name in NAMES.items()}


def declare(function: Any, result: Any, *arguments: Any) -> Callable[..., Any]:
    function.restype = result
    function.argtypes = arguments
    declared: Callable[..., Any] = function
    return declared


PYTHON = ctypes.pythonapi
new_capsule = declare(PYTHON.PyCapsule_New, ctypes.py_object, POINTER, TEXT, POINTER)
get_pointer = declare(PYTHON.PyCapsule_GetPointer, POINTER, ctypes.py_object, TEXT)
set_name = declare(PYTHON.PyCapsule_SetName, ctypes.c_int, ctypes.py_object, TEXT)


def take(array: Array, versioned: bool) -> int:
    """Exports `array`, and leaves its deleter to whoever gets the result."""
    capsule = array.__dlpack__(max_version=(1, 0) if versioned else None)
    pointer: int = get_pointer(capsule, NAMES[versioned])
    set_name(capsule, USED_NAMES[versioned])
    return pointer


class Offer:
    """One of Strake's exports, as np.from_dlpack() wants it."""

    def __init__(self, pointer: int, versioned: bool) -> None:
        self.capsule = new_capsule(pointer, NAMES[versioned], None)

    def __dlpack__(self, *_: Any, **__: Any) -> Any:
        return self.capsule


def receive(pointer: int | None, versioned: bool = True) -> Array:
    require(pointer is not None, "Strake returned an error")
    return np.from_dlpack(Offer(pointer or 0, versioned))


def require(condition: bool, problem: str) -> None:
    if not condition:
        raise RuntimeError(problem)


def views(dtype: str) -> Iterator[Array]:
    whole = noise(dtype, (4, 6, 5))
    yield whole
    yield whole.T
    yield whole[1:, ::-2, 3:]
    yield whole[2, 3, 4, ...]
    yield whole[:, :0]
    yield np.broadcast_to(whole[0, 0], (3, 5))  # Read-only.


class Bridge:
    def __init__(self, library_path: Path, folder: Path) -> None:
        library = ctypes.CDLL(str(library_path))
        self.mirror = {
            True: declare(library.strake_mirror, POINTER, POINTER),
            False: declare(library.strake_mirror_legacy, POINTER, POINTER),
        }
        self.save = declare(library.strake_save, ctypes.c_bool, TEXT, POINTER)
        self.load = declare(library.strake_load, POINTER, TEXT)
        self.file = folder / "array.npy"

    def check_round_trip(self, array: Array, versioned: bool) -> None:
        references = sys.getrefcount(array)
        result = receive(self.mirror[versioned](take(array, versioned)), versioned)
        wanted = array[..., ::-1] if array.ndim else array.view()
        require(same_bits(result, wanted), "wrong elements")
        copied = result.ctypes.data != wanted.ctypes.data
        require(array.size == 0 or not copied, "the memory was copied")
        if versioned:
            require(result.flags.writeable == array.flags.writeable, "wrong flag")
        del wanted
        require(sys.getrefcount(array) > references, "the deleter ran early")
        del result
        require(sys.getrefcount(array) == references, "not one deleter call")

    def check_files(self, array: Array) -> None:
        require(self.save(bytes(self.file), take(array, True)), "cannot write")
        require(same_bits(np.load(self.file), array), "NumPy reads other elements")
        np.save(self.file, array)
        loaded = receive(self.load(bytes(self.file)))
        require(same_bits(loaded, array), "Strake reads other elements")

    def check_refusal(self, array: Array) -> None:
        references = sys.getrefcount(array)
        for versioned, mirror in self.mirror.items():
            require(mirror(take(array, versioned)) is None, "it was not refused")
            require(sys.getrefcount(array) == references, "not one deleter call")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--strake", type=Path, required=True)
    parser.add_argument("--data", help="unused: every check takes it")
    library = parser.parse_args().strake.absolute().parent / "checks/numpy_bridge.so"
    arrays = [array for dtype in DTYPES for array in views(dtype)]
    with tempfile.TemporaryDirectory() as folder:
        bridge = Bridge(library, Path(folder))
        for array in arrays:
            try:
                bridge.check_round_trip(array, versioned=True)
                if array.flags.writeable:
                    bridge.check_round_trip(array, versioned=False)
                bridge.check_files(array)
            except RuntimeError as problem:
                sys.exit(f"{array.dtype} {array.shape} {array.strides}: {problem}")
        bridge.check_refusal(np.zeros(2, "c8"))
        bridge.check_refusal(np.zeros((1,) * 13))
    print(f"NumPy {np.__version__}: all {len(arrays)} arrays agree")


if __name__ == "__main__":
    main()
