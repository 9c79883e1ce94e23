# RUN: %python %s emu
"""Attention is right at any edge, and costs the same however it is spelt."""

from attention import Attention
from harness import main


def test_rows_of_keys_that_end_within_a_lane(device, rng):
    """The first product runs a trip ahead, so it meets the end of K's rows a trip early."""
    for keys in (65, 129, 199, 333):
        Attention(keys=keys, transposed="kv").check(device, rng)
    Attention(keys=203, transposed="k", chip="gfx942").check(device, rng)


main(globals())
