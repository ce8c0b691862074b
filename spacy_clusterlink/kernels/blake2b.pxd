# BLAKE2b (RFC 7693) with a digest of eight bytes. For a word, a call of hashlib takes several times as long as the hash.

from libc.string cimport memcpy, memset

from .arrays cimport int64, uint8, uint64


cdef inline uint64 blake2b_64(const uint8* content, int64 size) noexcept:
    """The digest, read as a little-endian number."""
    cdef uint64[8] start = [
        0x6A09E667F3BCC908ULL, 0xBB67AE8584CAA73BULL, 0x3C6EF372FE94F82BULL, 0xA54FF53A5F1D36F1ULL,
        0x510E527FADE682D1ULL, 0x9B05688C2B3E6C1FULL, 0x1F83D9ABFB41BD6BULL, 0x5BE0CD19137E2179ULL,
    ]
    cdef uint64[8] state
    cdef uint64[16] v, block
    cdef int64 done = 0, length, at
    memcpy(state, start, sizeof(state))
    state[0] ^= 0x01010008  # no key, and eight bytes
    while True:
        length = min(size - done, 128)
        memset(block, 0, sizeof(block))
        for at in range(length):
            block[at >> 3] |= <uint64>content[done + at] << 8 * (at & 7)
        done += length
        for at in range(8):
            v[at], v[at + 8] = state[at], start[at]
        v[12] ^= done
        if done == size:
            v[14] = ~v[14]
        _rounds(v, block)
        for at in range(8):
            state[at] ^= v[at] ^ v[at + 8]
        if done == size:
            return state[0]


cdef inline void _rounds(uint64* v, const uint64* block) noexcept:
    # Each round's order of the block's words, a hexadecimal digit each.
    cdef uint64[10] orders = [
        0x0123456789ABCDEFULL, 0xEA489FD61C02B753ULL, 0xB8C052FDAE367194ULL, 0x7931DCBE265A40F8ULL,
        0x905724AFE1BC683DULL, 0x2C6A0B834D75FE19ULL, 0xC51FED4A0763928BULL, 0xDB7EC13950F4862AULL,
        0x6FE9B308C2D714A5ULL, 0xA2847615FB9E3CD0ULL,
    ]
    cdef uint64 order
    cdef int turn
    for turn in range(12):
        order = orders[turn % 10]
        _mix(v, 0, 4, 8, 12, block, order >> 56)
        _mix(v, 1, 5, 9, 13, block, order >> 48)
        _mix(v, 2, 6, 10, 14, block, order >> 40)
        _mix(v, 3, 7, 11, 15, block, order >> 32)
        _mix(v, 0, 5, 10, 15, block, order >> 24)
        _mix(v, 1, 6, 11, 12, block, order >> 16)
        _mix(v, 2, 7, 8, 13, block, order >> 8)
        _mix(v, 3, 4, 9, 14, block, order)


cdef inline void _mix(uint64* v, int a, int b, int c, int d, const uint64* block, uint64 pair) noexcept:
    v[a] += v[b] + block[pair >> 4 & 15]
    v[d] = _rotated(v[d] ^ v[a], 32)
    v[c] += v[d]
    v[b] = _rotated(v[b] ^ v[c], 24)
    v[a] += v[b] + block[pair & 15]
    v[d] = _rotated(v[d] ^ v[a], 16)
    v[c] += v[d]
    v[b] = _rotated(v[b] ^ v[c], 63)


cdef inline uint64 _rotated(uint64 value, int bits) noexcept:
    return value >> bits | value << 64 - bits
