"""Array types, and the one way in which kernels are compiled."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Ids = NDArray[np.int32]
Ints = NDArray[np.int64]
Masks = NDArray[np.uint64]
Floats = NDArray[np.float64]
Weights = NDArray[np.float32]
Flags = NDArray[np.bool_]

_CORE = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from (eurosent_core\S*) import (\([^)]*\)|.*)", re.MULTILINE)

_jit: Any = numba.njit  # its type stubs lack `_nrt`
_Function = TypeVar("_Function", bound=Callable[..., Any])


class Scratch:
    """Arrays that each call uses again, since allocating them costs as much as filling them.

    An array is at least as long as was asked for, and starts out as zeros.
    """

    def __init__(self) -> None:
        self._arrays: dict[str, np.ndarray] = {}

    def __call__(self, name: str, size: int, kind: type, *columns: int) -> np.ndarray:
        array = self._arrays.get(name)
        if array is None or len(array) < size:
            array = self._arrays[name] = np.zeros((size + size // 2, *columns), kind)
        return array


@cache
def _source_and_imports(path: Path) -> tuple[bytes, list[Path]]:
    """A module's source, and the core's modules that it imports at its top."""
    source = path.read_bytes()
    modules = [
        _CORE.parent.joinpath(*package.split("."), name).with_suffix(".py")
        for package, names in _IMPORT.findall(source.decode())
        for name in ["", *re.findall(r"\w+", names)]
    ]
    return source, list(filter(Path.is_file, modules))


@cache
def _stamp(path: Path) -> bytes:
    """A hash of a module and of everything in the core that its kernels can reach."""
    reached = [path]
    for module in reached:
        reached += [other for other in _source_and_imports(module)[1] if other not in reached]
    return hashlib.sha256(b"".join(_source_and_imports(each)[0] for each in reached)).digest()


class _KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        # numba watches only a kernel's own file. After an upgrade it would go on running the
        # old code of whatever the kernel calls, with the old constants.
        self._cache_file._source_stamp = _stamp(Path(function.__code__.co_filename))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import its whole compiler, and scipy with it, which is a third of a
        # command's start-up. Code that allocates nothing needs none of that to run.
        with suppress(PermissionError):  # on Windows, while another process writes the file
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]


def kernel(function: _Function) -> _Function:
    """Compile a function that allocates nothing. Indices are not checked.

    Without numba's runtime, passing an array to a helper costs no atomic reference count.
    """
    compiled = _jit(nogil=True, error_model="numpy", _nrt=False)(function)
    with suppress(RuntimeError):  # no folder is writable, so each start compiles afresh
        compiled._cache = _KernelCache(function)
    return cast(_Function, compiled)


def inlined(function: _Function) -> _Function:
    """A helper that is compiled into each kernel that calls it."""
    compile_ = _jit(error_model="numpy", forceinline=True, _nrt=False)
    return cast(_Function, compile_(function))
