"""What the dialect's element functions compute, in numpy."""

import numpy as np
from formats import F32

COMPARISONS = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}

_ANY = {
    "abs": np.abs,
    "neg": np.negative,
    "relu": lambda x: np.maximum(x, 0),
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "max": np.maximum,
    "min": np.minimum,
    "prelu": lambda x, y: np.where(x > 0, x, x * y),
}
_APPROXIMATE = {
    "exp": np.exp,
    "log": np.log,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "recip": lambda x: 1 / x,
}
UNARY = {"abs", "neg", "relu", "sqrt", "not", *_APPROXIMATE}


def functions(element):
    """The functions that `element` has, by name. They do not round or wrap."""
    if element.is_float:
        return {**_ANY, **_APPROXIMATE, "div": np.divide, "sqrt": np.sqrt}

    def count(y):
        return np.minimum(y % 2**element.bits, element.bits)

    return {
        **_ANY,
        "div": lambda x, y: np.sign(x) * np.sign(y) * (np.abs(x) // np.maximum(np.abs(y), 1)),
        "not": np.invert,
        "and": np.bitwise_and,
        "or": np.bitwise_or,
        "xor": np.bitwise_xor,
        "shl": lambda x, y: x << count(y),
        "shr": lambda x, y: x >> count(y),
    }


def narrow(values, element):
    """Makes the result of arithmetic an element."""
    if element.is_float:
        return element.round(F32.round(values))
    return element.round(values, saturate=False)


def apply(name, element, *arguments):
    return narrow(functions(element)[name](*arguments), element)


def tolerance(name, element):
    if name not in _APPROXIMATE:
        return {}
    return {"rtol": max(2.0**-element.mantissa_bits, 2e-6), "atol": 1e-7}


def reduce(name, element, values, axis):
    """`name` is sum, prod, max or min."""
    least, largest = (-np.inf, np.inf) if element.is_float else (element.least, element.largest)
    initial = {"sum": 0, "prod": 1, "max": least, "min": largest}[name]
    return narrow(getattr(np, name)(values, axis, keepdims=True, initial=initial), element)


def sample(rng, shape, element):
    """Ordinary values, and among them the ones that break arithmetic."""
    if element.is_float:
        values = element.round(rng.normal(0, 3, shape))
        corners = element.round([0, -0.0, 1, -1, np.inf, -np.inf, np.nan])
    else:
        values = rng.integers(element.least, element.largest, shape, endpoint=True)
        values = np.where(rng.random(shape) < 0.5, values, rng.integers(-9, 40, shape))
        corners = [0, 1, -1, element.least, element.largest, element.bits]
    values = np.where(rng.random(shape) < 0.2, rng.choice(corners, shape), values)
    return narrow(values, element)


def conversion_sample(rng, shape, element):
    """Values of many sizes, with ties and near-ties of the narrower types."""
    if not element.is_float:
        return narrow(sample(rng, shape, element) >> rng.integers(0, element.bits, shape), element)
    digits = rng.integers(-(2**13), 2**13, shape) >> rng.integers(0, 13, shape)
    values = np.ldexp(digits + rng.choice([0, 0, 2**-9], shape), rng.integers(-22, 22, shape))
    halves = rng.integers(-600, 600, shape) / 2
    return element.round(
        np.choose(rng.integers(0, 3, shape), [values, halves, sample(rng, shape, element)])
    )
