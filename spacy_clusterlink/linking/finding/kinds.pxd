# Two enumerations as C numbers.

# `Gap`
cdef enum:
    NO_GAP, HYPHEN, DOT, SPACE, QUOTE, SLASH, COMMA, BRACKET, COLON, STOP, BREAK

# `Case`
cdef enum:
    NO_CASE, LOWER, TITLE, UPPER
