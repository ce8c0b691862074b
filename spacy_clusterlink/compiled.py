"""Compile numeric loops with numba, which is imported only when one first runs."""

import ctypes
import logging
import mmap
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])

# A damaged index must raise IndexError, and not touch other memory.
_OPTIONS = {"error_model": "numpy", "boundscheck": True, "no_cfunc_wrapper": True}


logger = logging.getLogger(__name__)


def compiled(function: FunctionT) -> FunctionT:
    """A kernel, for Python or another kernel to call. Its machine code is cached beside the package's bytecode."""
    return cast(FunctionT, _Kernel(function, allocates=True))


def step(function: FunctionT) -> FunctionT:
    """A part of a kernel that neither makes nor returns arrays, so that it is inlined and counts no references."""
    return cast(FunctionT, _Kernel(function, allocates=False))


@cache
def _announce() -> None:
    logger.info("Compiling for this machine. This happens once, and takes about half a minute.")


def _release_compiler() -> None:
    """Loading a kernel brings in tens of MB of LLVM's own code. Linux maps it again if it is needed again."""
    with suppress(OSError):
        for mapping in Path("/proc/self/maps").read_bytes().splitlines():
            addresses, access, *_ = mapping.split()
            if access == b"r-xp" and mapping.endswith(b"/libllvmlite.so"):  # unchanged pages of that file
                start, end = (int(address, 16) for address in addresses.split(b"-"))
                ctypes.CDLL(None).madvise(ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED)


class _Kernel:
    def __init__(self, function: Callable[..., Any], *, allocates: bool) -> None:
        self._function, self._allocates = function, allocates
        self._is_loaded = False

    def __call__(self, *arguments: Any) -> Any:
        result = self._run(*arguments)
        if not self._is_loaded:
            self._is_loaded = True
            _release_compiler()
        return result

    def _run(self, *arguments: Any) -> Any:
        for _ in range(2):
            try:
                return self._for_python(*arguments)
            except (EOFError, UnpicklingError):  # the cache is damaged, and this empties it
                with suppress(OSError):
                    self._for_python.recompile()
            except OSError:  # it could not be written, but the code is compiled
                pass
        self._for_python = self._dispatcher()
        return self._for_python(*arguments)

    def _dispatcher(self, **options: bool) -> Any:
        from numba import njit

        return njit(**_OPTIONS, **options)(self._function)

    @cached_property
    def _for_python(self) -> Any:
        # The cache is named after the function, and numba notices changes only in the function's own file.
        self._function.__qualname__ = f"{self._function.__name__}_{self._checksum:08x}"
        dispatcher = self._dispatcher()
        with suppress(RuntimeError):  # no folder can be written to, so every process compiles
            dispatcher.enable_caching()
        return dispatcher

    @cached_property
    def _for_kernels(self) -> Any:
        from numba import types

        _announce()

        def widened(type_: Any) -> Any:
            type_ = types.unliteral(type_)
            return types.int64 if type_ == types.int32 else types.float64 if type_ == types.float32 else type_

        dispatcher = self._dispatcher(no_cpython_wrapper=True, _nrt=self._allocates, forceinline=not self._allocates)
        # Or else numba compiles the function again for each constant, and each width of number, that it is given.
        template = dispatcher.get_call_template
        dispatcher.get_call_template = lambda arguments, keywords: template(tuple(map(widened, arguments)), keywords)
        return dispatcher

    @property
    def _numba_type_(self) -> Any:
        """What numba sees when another kernel names this one."""
        return self._for_kernels._numba_type_

    @cached_property
    def _checksum(self) -> int:
        """Of the source, and of the kernels and constants that it takes from other files."""
        code = self._function.__code__
        used = (self._function.__globals__.get(name) for name in code.co_names)
        parts = [each._checksum if isinstance(each, _Kernel) else each for each in used]
        constants = repr([part for part in parts if isinstance(part, int | float)] + [_OPTIONS])
        return zlib.crc32(Path(code.co_filename).read_bytes() + constants.encode())
