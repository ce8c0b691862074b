cimport cython

from .arrays cimport Bytes, FloatBuffer, Floats, IntBuffer, Ints, LongBuffer, float32, int64
from .ranks cimport Ranks


@cython.final
cdef class PostingSearch:
    cdef Ints _columns
    cdef Floats _norms
    cdef Bytes _allowed
    cdef int64 _added, _opened, _taken
    cdef LongBuffer _starts, _ends, _chosen
    cdef FloatBuffer _gains, _bounds, _sums
    cdef IntBuffer _touched
    cdef Ranks _order, _best

    cpdef int add(self, int64 start, int64 end, float32 gain, float32 bound) except -1
    cpdef Ranks best(self, double scale, int64 budget, int64 count)
    cdef int _choose(self, int64 budget) except -1
    cdef int64 _sum_block(self, int64 end_column) except -1
