# RUN: %python %s emu
"""Attention is right at any edge, and costs the same however it is spelt."""

from attention import Attention
from formats import F16, F32
from harness import main

# The most modelled cycles of each, over those of the first.
SPELLINGS = [
    (dict(), 1),
    (dict(rescale="late"), 1.01),
    (dict(rescale="fused"), 1.01),
    (dict(scale="difference"), 1.01),
    (dict(scale="divided"), 1.04),
    (dict(first="branch"), 1.02),
    (dict(first="peeled"), 1.08),
    (dict(edge="pad"), 1.01),
    (dict(moves_queries=True), 1.01),
    (dict(sums_rounded=True), 1.09),
    (dict(divides=True), 1.05),
    (dict(transposed="k"), 1.07),
    (dict(transposed="v"), 1.09),
    (dict(causal="diagonal"), 1.14),
    (dict(causal="mask"), 1.14),
    (dict(causal="skip"), 1.14),
    (dict(causal="mask", window=768), 1.19),
    (dict(trims_keys=True), 1.01),
    (dict(page=16), 1.3),
    (dict(page=16, rows=128, queries=128), 0.74),
    (dict(bias=F16), 1.34),
    (dict(step=128), 1.2),
    (dict(head=64), 0.79),
    (dict(head=80), 0.88),
]


def test_no_spelling_is_much_slower(device, rng):
    results = [
        Attention(keys=1024, **changes).check(device, rng, counters=True)
        for changes, _ in SPELLINGS
    ]
    for (changes, most), result in zip(SPELLINGS, results):
        ratio = result.cycles / results[0].cycles
        assert ratio <= most and not result.executed("scratch"), f"{changes}: {ratio:.3f}"


def test_spellings_together_at_ragged_sizes(device, rng):
    choices = dict(
        queries=[1, 70, 128],
        keys=[128, 129, 191, 333],
        head=[32, 48, 64, 80, 96],
        rows=[32, 64, 128],
        step=[32, 64],
        transposed=["", "k", "v", "kv"],
        scale=["scores", "difference", "divided"],
        rescale=["early", "late", "fused"],
        first=["", "branch", "peeled"],
        edge=["valid", "pad"],
        causal=["", "mask", "diagonal", "skip"],
        chip=["gfx950", "gfx950", "gfx942"],
    ) | dict.fromkeys(["moves_queries", "sums_rounded", "divides"], [False, True])
    for _ in range(12):
        changes = {key: values[rng.integers(len(values))] for key, values in choices.items()}
        Attention(**changes).check(device, rng)


def test_pages_windows_and_biases_at_ragged_sizes(device, rng):
    choices = dict(
        queries=[1, 70, 128],
        keys=[128, 129, 191, 333],
        head=[64, 96],
        rows=[16, 64, 128],
        step=[32, 64],
        transposed=["", "", "k"],
        first=["", "branch", "peeled"],
        page=[0, 1, 16, 32],
        window=[0, 40, 150],
        bias=[None, F16, F32],
        trims_keys=[False, True],
        chip=["gfx950", "gfx950", "gfx942"],
    )
    for _ in range(12):
        changes = {key: values[rng.integers(len(values))] for key, values in choices.items()}
        Attention(**changes, causal="mask").check(device, rng)


def test_a_scale_of_any_size_wherever_it_is_applied(device, rng):
    for scale in ["scores", "difference", "divided"]:
        for factor in [1e-20, 40.0, 1e20]:
            Attention(64, 150, 64, 64, scale=scale, factor=factor).check(device, rng)


def test_rows_of_keys_that_end_within_a_lane(device, rng):
    """The first product runs a trip ahead, so it meets the end of K's rows a trip early."""
    for keys in (65, 129, 199, 333):
        Attention(keys=keys, transposed="kv").check(device, rng)
    Attention(keys=203, transposed="k", chip="gfx942").check(device, rng)


main(globals())
