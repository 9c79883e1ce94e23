# RUN: %python %s emu
"""The cheaper forms of a softmax between two products, on the values that they must leave alone."""

import numpy as np
from formats import F16
from harness import EXAMPLES, check, main, poison, run

QUERIES, KEYS, HEAD = 128, 330, 64


def attend(device, rng, scale, prepare=lambda q, k: None):
    q, k = (rng.integers(-2, 3, (rows, HEAD)).astype(float) for rows in (QUERIES, KEYS))
    v = F16.round(rng.normal(0, 1, (KEYS, HEAD)))
    prepare(q, k)
    arguments = [*map(F16.encode, (q, k, v)), poison(q.shape, F16), QUERIES, KEYS, scale]
    result = run(EXAMPLES / "flash_attention.mlir", arguments, device=device, counters=True)
    scores = (np.float32(scale) * (q @ k.T).astype(np.float32)).astype(float)
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    expected = weights / weights.sum(axis=1, keepdims=True) @ v
    check(F16.decode(result[3]), expected, f"a scale of {scale}", rtol=1e-3, atol=1e-3)
    return result


def test_scales_of_any_sign_and_size(device, rng):
    for scale in [0.125, -0.125, 0.0, 1e-30, 7.3, -1e6, 1e30]:
        attend(device, rng, scale)


def test_a_huge_scale_of_equal_scores(device, rng):
    attend(device, rng, 3e38, lambda q, k: q.fill(0))


def test_scores_far_from_zero_that_differ_little(device, rng):
    for sign in (1, -1):

        def shift(q, k):
            q[::3, 0], k[:, 0] = sign * 1024, 1024

        attend(device, rng, 0.125, shift)


def test_scores_of_minus_infinity_weigh_nothing(device, rng):
    def mask(q, k):
        q[:, 0], k[70:200, 0] = 1, -np.inf

    attend(device, rng, 0.125, mask)


def test_sums_are_rescaled_only_when_a_maximum_moves(device, rng):
    def slope(sign):
        def prepare(q, k):
            q[:, 0], k[:, 0] = 1, sign * 4 * np.arange(KEYS)

        return prepare

    rising, falling = (
        sum(attend(device, rng, 0.0625, slope(sign)).executed("v_mul_f32", "v_pk_mul_f32").values())
        for sign in (1, -1)
    )
    assert falling < rising, (falling, rising)


main(globals())
