# The smallest steps on a text, which the kernels that scan one inline. They agree with the classes of Python's `re`.

from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ, PyUnicode_READ_CHAR

from .arrays cimport int64


cdef inline Py_UCS4 character(str text, int64 at) noexcept:
    """The null character for a place outside the text."""
    return PyUnicode_READ_CHAR(text, at) if 0 <= at < len(text) else 0


# For a pass over a whole text, which must outlive it.
cdef struct Characters:
    void* data
    int64 size
    int kind


cdef inline Characters characters_of(str text) noexcept:
    return Characters(PyUnicode_DATA(text), len(text), PyUnicode_KIND(text))


cdef inline Py_UCS4 read(Characters text, int64 at) noexcept:
    """As `character`."""
    return PyUnicode_READ(text.kind, text.data, at) if 0 <= at < text.size else 0


cdef inline bint is_alphanumeric(Py_UCS4 c) noexcept:
    if c < 128:
        return "a" <= c <= "z" or "A" <= c <= "Z" or "0" <= c <= "9"
    return c.isalnum()


cdef inline bint in_word(str text, int64 at) noexcept:
    cdef Py_UCS4 c = character(text, at)
    return is_alphanumeric(c) or c == "_"


cdef inline int64 after_spaces(str text, int64 at, int64 end) noexcept:
    while at < end and character(text, at).isspace():
        at += 1
    return at


cdef inline int64 before_spaces(str text, int64 start, int64 at) noexcept:
    while at > start and character(text, at - 1).isspace():
        at -= 1
    return at


cdef inline int64 capitals_in(str text, int64 start, int64 end) noexcept:
    cdef int64 at, count = 0
    for at in range(start, end):
        count += character(text, at).isupper()
    return count
