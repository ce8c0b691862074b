"""Compiles the modules that import Cython. Everything else is in setup.cfg."""

import os
import re
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

PACKAGE = Path("spacy_clusterlink")
RUNTIME = PACKAGE / "kernels/_cython_runtime.c"  # Cython's own support code, compiled once and not into every module
IMPORTS_CYTHON = re.compile(rb"^(?:import|from) cython", re.MULTILINE)

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": True,  # a damaged index must raise IndexError, and not touch other memory
    "wraparound": False,  # and so must a negative position
    "cdivision": True,  # as in NumPy, dividing a float by zero gives an infinity
    "infer_types": True,
    "initializedcheck": False,  # an array that was never set is empty, so the bounds check covers it
    "auto_pickle": False,
    "binding": False,
}
# Fused multiply-adds would round differently on each kind of processor, and so break ties differently.
GCC_FLAGS = ["-g0", "-ffp-contract=off", "-fwrapv"]
MSVC_FLAGS = ["/fp:precise"]


class BuildKernels(build_ext):
    def build_extensions(self) -> None:
        self.parallel = self.parallel or os.cpu_count()
        translated = cythonize(
            self.extensions,
            build_dir="build/cython",
            compiler_directives=DIRECTIVES,
            force=self.force,
            nthreads=min(self.parallel, len(self.extensions)),
            shared_utility_qualified_name=module_name(RUNTIME),
        )
        sources = {extension.name: extension.sources for extension in translated}
        level = [] if "-O" in os.environ.get("CFLAGS", "") else ["-O2"]  # Python's own -O3 only takes longer
        for extension in self.extensions:
            extension.sources = sources[extension.name]
            extension.extra_compile_args = MSVC_FLAGS if self.compiler.compiler_type == "msvc" else GCC_FLAGS + level
        super().build_extensions()


def module_name(file: Path) -> str:
    return ".".join(file.with_suffix("").parts)


if __name__ == "__main__":
    files = [file for file in sorted(PACKAGE.rglob("*.py")) if IMPORTS_CYTHON.search(file.read_bytes())]
    setup(
        ext_modules=[Extension(module_name(file), [file.as_posix()]) for file in [RUNTIME, *files]],
        cmdclass={"build_ext": BuildKernels},
    )
