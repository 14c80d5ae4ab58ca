"""The simulator's random streams, written a second time so that the fixtures pin them too."""

import struct
from collections.abc import Iterator
from itertools import count

SEED = 11
WORD = 2**32 - 1
COLUMNS = [(0, 4, 8, 12), (1, 5, 9, 13), (2, 6, 10, 14), (3, 7, 11, 15)]
DIAGONALS = [(0, 5, 10, 15), (1, 6, 11, 12), (2, 7, 8, 13), (3, 4, 9, 14)]


def fnv1a(text: str) -> int:
    """The 64-bit FNV-1a hash."""
    value = 0xCBF29CE484222325
    for byte in text.encode():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return value


def chacha8_block(start: list[int]) -> list[int]:
    """Sixteen words of key stream."""
    x = list(start)
    for a, b, c, d in (COLUMNS + DIAGONALS) * 4:
        for total, term, mixed, bits in (a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7):
            x[total] = (x[total] + x[term]) & WORD
            word = x[mixed] ^ x[total]
            x[mixed] = (word << bits | word >> (32 - bits)) & WORD
    return [(mixed + first) & WORD for mixed, first in zip(x, start, strict=True)]


def words(purpose: str, device: int, counter: int, nonce: int = 0) -> Iterator[int]:
    """The 32-bit words of one stream."""
    key = struct.pack("<4Q", SEED, fnv1a(purpose), device, counter)
    for block in count():
        start = b"expand 32-byte k" + key + struct.pack("<2Q", block, nonce)
        yield from chacha8_block(list(struct.unpack("<16I", start)))


def units(stream: Iterator[int], length: int) -> list[float]:
    """Uniform draws from [0, 1)."""
    return [(next(stream) >> 8) / 2**24 for _ in range(length)]


def below(stream: Iterator[int], bound: int) -> int:
    """A whole number under `bound`."""
    while True:
        high, low = divmod((next(stream) | next(stream) << 32) * bound, 2**64)
        if low >= 2**64 % bound:
            return high


def batches(stream: Iterator[int], order: list[int], size: int) -> Iterator[list[int]]:
    """Endless passes over `order`, which is shuffled in place one batch at a time."""
    while True:
        for first in range(0, len(order), size):
            if first + size < len(order):
                for place in range(first, first + size):
                    other = place + below(stream, len(order) - place)
                    order[place], order[other] = order[other], order[place]
            yield order[first : first + size]
