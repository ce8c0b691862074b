"""The inner loops, which Cython compiles at install. They cannot run as plain Python.

A module's `.pxd` file declares what other kernels may use. Indexing a typed array is checked, so a damaged file raises
IndexError. Indexing a pointer is not, so each use of one says why it is safe. Scratch memory belongs to one call, and
a cache that threads share is changed only where no Python runs.

Annotate a local that holds a comparison or a running sum. Otherwise Cython may make it a Python object, which gives the
same result many times slower; `cython --annotate` shows such lines in yellow. `str`, `list` and the like accept no
subclass, so annotate what may come from a user with `Any`. A negative index needs `# cython: wraparound=True`.
"""

from importlib.util import find_spec

if find_spec(f"{__name__}._cython_runtime") is None:
    raise ImportError("The kernels of spacy-clusterlink are not built. Install it with pip, or run `make install`.")
