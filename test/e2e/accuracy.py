# RUN: %python %s sim
# RUN: %python %s emu
"""Every function of floats meets the manual's bound, and every conversion rounds once."""

import itertools
import math
from fractions import Fraction

import numpy as np
import reference
from formats import (
    BF16,
    F8E4M3,
    F8E4M3FNUZ,
    F8E5M2,
    F8E5M2FNUZ,
    F16,
    F32,
    I32,
    ROUNDINGS,
    U8,
    U32,
    Float,
    Integer,
)
from harness import check, main, poison, run
from kernel import Kernel

F64 = Float("f64", np.float64, 11, 52)
I64 = Integer("i64", np.int64)
FLOATS_8 = [F8E4M3, F8E5M2, F8E4M3FNUZ, F8E5M2FNUZ]
FLOATS = [F32, F16, BF16, *FLOATS_8]
COUNT = 2048
WIDE = np.longdouble

# The functions, in more precision than f64 has.
APPROXIMATE = dict(
    acos=np.arccos,
    acosh=np.arccosh,
    asin=np.arcsin,
    asinh=np.arcsinh,
    atan=np.arctan,
    atan2=np.arctan2,
    atanh=np.arctanh,
    cbrt=np.cbrt,
    cosh=np.cosh,
    exp=np.exp,
    exp2=np.exp2,
    expm1=np.expm1,
    log=np.log,
    log10=np.log10,
    log1p=np.log1p,
    log2=np.log2,
    rsqrt=lambda x: 1 / np.sqrt(x),
    sinh=np.sinh,
    tanh=np.tanh,
)
UP_TO_F32 = dict(
    cos=np.cos,
    erf=np.vectorize(math.erf),
    erfc=np.vectorize(math.erfc),
    powf=np.power,
    sin=np.sin,
    tan=np.tan,
)
EXACT = {
    "math.absf": np.abs,
    "math.ceil": np.ceil,
    "math.copysign": np.copysign,
    "math.floor": np.floor,
    "math.round": lambda x: ROUNDINGS["ROUND"](WIDE(x)),
    "math.roundeven": np.rint,
    "math.sqrt": np.sqrt,
    "math.trunc": np.trunc,
    "arith.addf": np.add,
    "arith.divf": np.divide,
    "arith.maximumf": np.maximum,
    "arith.mulf": np.multiply,
    "arith.negf": np.negative,
    "arith.remf": np.fmod,
}


def exactly(values, element):
    return np.asarray(values, np.float64) if element is F64 else element.round(values)


def sample(rng, element, count=COUNT):
    """Values of every size, moderate ones, and those near which functions change their ways."""
    bits = rng.integers(0, 256, count * element.dtype.itemsize, np.uint8)
    near = rng.choice([0.5, 1, 2, np.pi / 2, np.pi, 22, 88.7, 103, 709.7, 744], count)
    near = near * (1 + rng.normal(size=count) * 2.0 ** rng.integers(-50, 0, count))
    corners = [0, 0.5, 1, 2, 3, np.inf, np.nan, element.largest, 2.0**element.min_exponent / 4]
    kinds = [
        element.decode(bits.view(element.dtype)),
        rng.normal(size=count) * 2.0 ** rng.integers(-3, 6, count),
        near,
        rng.choice(corners, count),
    ]
    values = np.choose(rng.choice(4, count, p=[0.3, 0.35, 0.2, 0.15]), kinds)
    # Negating also makes a signalling NaN no different from a quiet one.
    return exactly(np.where(np.isnan(values), np.nan, values) * rng.choice([1, -1], count), element)


def run_scalars(device, inputs, outputs, *flags):
    """Runs `%r = text` on each index of the inputs, which the texts call %0, %1 and so on.

    An input is (values, element), and an output is (text, element). Memory holds no f64, so those
    go as their bits.
    """

    def stored(element):
        return "i64" if element is F64 else element.name

    count = len(inputs[0][0])
    arrays, lines = [], []
    for i, (values, element) in enumerate(inputs):
        arrays.append(
            np.float64(values).view(np.int64) if element is F64 else element.encode(values)
        )
        name = f"%bits{i}" if element is F64 else f"%{i}"
        scalar = "i64" if element is F64 else element.scalar
        lines.append(
            f"{name} = pto.load_scalar %p{i}[%i] : !pto.ptr<{stored(element)}> -> {scalar}"
        )
        if element is F64:
            lines.append(f"%{i} = arith.bitcast {name} : i64 to f64")
    for i, (text, element) in enumerate(outputs, len(inputs)):
        arrays.append(poison(count, I64 if element is F64 else element))
        *steps, last = text.replace("%t", f"%t{i}").split("; ")
        lines += [*steps, f"%r{i} = {last}"]
        name, scalar = f"%r{i}", element.scalar
        if element is F64:
            lines.append(f"%bits{i} = arith.bitcast {name} : f64 to i64")
            name, scalar = f"%bits{i}", "i64"
        lines.append(f"pto.store_scalar {name}, %p{i}[%i] : !pto.ptr<{stored(element)}>, {scalar}")
    pointers = ", ".join(
        f"%p{i}: !pto.ptr<{stored(element)}>" for i, (_, element) in enumerate([*inputs, *outputs])
    )
    body = "\n".join(lines)
    text = f"""func.func @kernel({pointers}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %count = arith.constant {count} : index
      scf.for %i = %c0 to %count step %c1 {{\n{body}\n}}
      return\n}}"""
    results = run(text, arrays, *flags, device=device).arrays[len(inputs) :]
    return [
        array.view(np.float64) if element is F64 else element.decode(array)
        for array, (_, element) in zip(results, outputs)
    ]


def check_bound(actual, exact, element, units, what, *arguments):
    """`units` in the last place. Infinities, NaN and the sign of an exact zero must be right."""
    exact = WIDE(exact)
    nearest = exactly(exact, element)
    exponent = np.maximum(np.frexp(exact)[1] - 1, element.min_exponent)
    exponent = np.where(exact == 0, element.min_exponent, exponent)
    unit = np.ldexp(WIDE(1), exponent - element.mantissa_bits)
    overflows = ~np.isfinite(actual) & np.isfinite(exact) & (np.sign(actual) != -np.sign(exact))
    error = np.abs(np.where(overflows, np.copysign(element.largest, exact), actual) - exact) / unit
    right = (actual == nearest) | (np.isnan(actual) & np.isnan(nearest)) | (error <= units)
    right &= (exact != 0) | (np.signbit(actual) == np.signbit(nearest))
    for at in np.flatnonzero(~right)[:1]:
        given = ", ".join(repr(argument[at]) for argument in arguments)
        raise AssertionError(
            f"{what}({given}) of {element} is {actual[at]!r}, not {exact[at]!r}: {error[at]} units"
        )


def count_arguments(function):
    return function.nin if isinstance(function, np.ufunc) else 1


def call(op, function, element):
    return f"{op} {', '.join(['%0', '%1'][: count_arguments(function)])} : {element}", element


def test_approximate_scalar_functions(device, rng):
    for element in [F64, F32, F16, BF16, F8E4M3, F8E5M2FNUZ]:
        functions = APPROXIMATE | ({} if element is F64 else UP_TO_F32)
        count = COUNT if element.bits > 16 else COUNT // 4
        x, y = sample(rng, element, count), sample(rng, element, count)
        outputs = [call(f"math.{name}", f, element) for name, f in functions.items()]
        results = run_scalars(device, [(x, element), (y, element)], outputs)
        for (name, function), result in zip(functions.items(), results):
            arguments = [x, y][: count_arguments(function)]
            exact = function(*(v if name.startswith("erf") else WIDE(v) for v in arguments))
            check_bound(result, exact, element, 4 if element.bits > 16 else 1, name, *arguments)


def test_exact_scalar_functions(device, rng):
    for element in [F64, *FLOATS]:
        x, y, z = (sample(rng, element, 512) for _ in range(3))
        # The sign of a NaN is not kept on its way into memory.
        y = np.where(np.isnan(y), 1, y)
        inputs = [(x, element), (y, element), (z, element)]
        outputs = [call(op, function, element) for op, function in EXACT.items()]
        outputs.append((f"math.clampf %0 to [%1, %2] : {element}", element))
        size = np.abs(x)
        tests = {
            "math.isfinite %0": np.isfinite(x),
            "math.isinf %0": np.isinf(x),
            "math.isnan %0": np.isnan(x),
            "math.isnormal %0": (size >= 2.0**element.min_exponent) & np.isfinite(x),
            "arith.cmpf olt, %0, %1": x < y,
        }
        outputs += [(f"%t = {op} : {element}; arith.extui %t : i1 to i8", U8) for op in tests]
        expected = [function(*[x, y][: count_arguments(function)]) for function in EXACT.values()]
        expected = [exactly(v, element) for v in [*expected, np.maximum(np.minimum(x, z), y)]]
        results = run_scalars(device, inputs, outputs)
        for (text, _), result, wanted in zip(outputs, results, [*expected, *tests.values()]):
            check(result, wanted * 1.0, text)


def round_to_odd(number):
    """A `Fraction` as a float that rounds to any narrower type as the number does."""
    nearest = float(number)
    if nearest != number and np.float64(nearest).view(np.int64) % 2 == 0:
        return math.nextafter(nearest, math.inf if number > nearest else -math.inf)
    return nearest


def test_fused_multiply_add_rounds_once(device, rng):
    for element in FLOATS:
        # Short factors make ties, which a tiny addend breaks.
        x, y = (element.round(rng.integers(-33, 34, 512) / 8) for _ in range(2))
        x = element.round(x * (1 + 2.0 ** (3 - element.mantissa_bits)))
        tiny = np.ldexp(rng.normal(size=512), rng.integers(element.min_exponent - 2, 2, 512))
        z = element.round(tiny)
        exact = [Fraction(a) * Fraction(b) + Fraction(c) for a, b, c in zip(x, y, z)]
        inputs = [(x, element), (y, element), (z, element)]
        [result] = run_scalars(device, inputs, [(f"math.fma %0, %1, %2 : {element}", element)])
        check(result, element.round([round_to_odd(value) for value in exact]), f"fma of {element}")


def test_integer_powers_and_sincos(device, rng):
    x, base = sample(rng, F32, 512), rng.integers(-4, 5, 512)
    n = rng.integers(-40, 40, 512)
    n[:4], x[:4] = [2**62 + 1, 2**62, -(2**62) - 1, 0], [-1, -1, -2, np.nan]
    small = np.clip(n, -40, 40)
    sincos = "%t:2 = math.sincos %0 : f32; arith.negf %t#{} : f32"
    outputs = [("math.fpowi %0, %1 : f32, i64", F32), ("math.ipowi %2, %3 : i32", I32)]
    outputs += [(sincos.format(i), F32) for i in range(2)]
    results = run_scalars(device, [(x, F32), (n, I64), (base, I32), (small, I32)], outputs)
    check_bound(results[0], np.power(WIDE(x), WIDE(n)), F32, 1, "fpowi", x, n)
    powers = [int(b) ** abs(int(e)) % 2**32 * (e >= 0 or abs(b) == 1) for b, e in zip(base, small)]
    check(results[1], I32.decode(I32.encode(powers)), "ipowi")
    check_bound(-results[2], np.sin(WIDE(x)), F32, 1, "sincos", x)
    check_bound(-results[3], np.cos(WIDE(x)), F32, 1, "sincos", x)


def test_tile_functions(device, rng):
    for element in [F32, F16, BF16]:
        x, y = (sample(rng, element, 8192).reshape(-1, 128) for _ in range(2))
        k = Kernel()
        tiles = [k.load(x, element), k.load(y, element)]
        bounds = dict(exp=5 + 1.25 * np.abs(x), log=3, recip=3, rsqrt=3, sqrt=0, div=0)
        for name in bounds:
            result = k.op(f"t{name}", tiles[: 1 + (name == "div")], k.tile(x.shape, element))
            k.expect(result, x)
        results = k.run(device).arrays[2:]
        for (name, units), result in zip(bounds.items(), results):
            arguments = [x.ravel(), y.ravel()][: 1 + (name == "div")]
            exact = reference.functions(element)[name](*map(WIDE, arguments))
            units = np.ravel(units) * 2.0 ** (element.mantissa_bits - 23) + (element != F32) / 2
            check_bound(element.decode(result).ravel(), exact, element, units, name, *arguments)


def test_quotients_of_a_shared_divisor_are_exact(device, rng):
    """With subnormal quotients that are ties, and every pair of special values."""
    special = [0.0, -0.0, np.inf, -np.inf, np.nan, 2.0**-149, -3.4028235e38, 1, 3, 6, 10, -14, 98]
    x, y = sample(rng, F32, 64 * 256).reshape(64, 256), sample(rng, F32, 64)[:, None]
    x[:, : len(special)], y[: len(special), 0] = special, special
    x[:, 64:192] = np.arange(1, 129) * 2.0**-149
    x[32:48], y[32:48] = rng.uniform(1, 2, (16, 256)), rng.uniform(1, 2, (16, 1))
    x, y, k = F32.round(x), F32.round(y), Kernel()
    tile, column = k.load(x), k.load(y, extra="blayout=col_major")
    with np.errstate(all="ignore"):
        expected = [x.astype(np.float32) / np.float32(divisor) for divisor in (y, 6)]
    k.expect(k.op("trowexpanddiv", [tile, column], k.tile(x.shape)), expected[0])
    k.expect(k.op("tdivs", [tile, k.constant(6, "f32")], k.tile(x.shape)), expected[1])
    k.check(device)
    for result, exact in zip(k.run(device).arrays[2:], expected):
        assert (np.signbit(result) == np.signbit(exact))[~np.isnan(exact)].all()


def near_ties(rng, target, precision, count=256):
    """Values of `precision` bits that are at or beside a tie of `target`, or one of its values."""
    exponents = rng.integers(target.min_exponent - 5, 3 - target.min_exponent, count)
    digits = rng.integers(-(2**target.mantissa_bits) * 4, 2**target.mantissa_bits * 4, count)
    nudge = rng.integers(-1, 2, count) * 2.0 ** (target.mantissa_bits + 2 - precision)
    return np.ldexp(digits + nudge, exponents - target.mantissa_bits - 1)


def test_scalar_conversions_between_floats(device, rng):
    modes = {"": "CAST_RINT", "to_nearest_away": "ROUND", "downward": "FLOOR", "upward": "CEIL"}
    modes |= {"toward_zero": "TRUNC", "to_nearest_even": "CAST_RINT"}
    for source in [F64, *FLOATS]:
        narrower = [target for target in FLOATS if target.bits < source.bits]
        ties = [near_ties(rng, target, source.mantissa_bits + 1, 64) for target in narrower]
        x = exactly(np.concatenate([sample(rng, source, 128), *ties]), source)
        cases = {
            (f"arith.truncf %0 {mode} : {source} to {target}", target): target.round(x, name)
            for target, (mode, name) in itertools.product(narrower, modes.items())
        }
        cases |= {
            (f"arith.extf %0 : {source} to {target}", target): x
            for target in [F64, *FLOATS]
            if target.bits > source.bits
        }
        for (text, _), result in zip(cases, run_scalars(device, [(x, source)], list(cases))):
            check(result, cases[text, _], text)


def integers_near_ties(rng, element, count):
    shift = rng.integers(0, element.bits - 8, count)
    digits = rng.integers(1, 2 ** rng.choice([4, 5, 9, 12, 25], count))
    values = (digits << shift) * rng.choice([1, -1], count) + rng.integers(-1, 2, count)
    return element.decode(element.encode(values))


def test_scalar_conversions_of_integers(device, rng):
    for source in [I32, I64]:
        x = integers_near_ties(rng, source, 512)
        cases = {}
        for op, values in [
            ("sitofp", map(int, x)),
            ("uitofp", (int(n) % 2**source.bits for n in x)),
        ]:
            odd = [round_to_odd(Fraction(n)) for n in values]
            cases |= {(f"arith.{op} %0 : {source} to {to}", to): to.round(odd) for to in FLOATS}
        for (text, _), result in zip(cases, run_scalars(device, [(x, source)], list(cases))):
            check(result, cases[text, _], text)
    # Two conversions round twice.
    x = np.array([2**60 + 2**36 + 1, 2**60 + 2**52 + 1])
    outputs = [
        ("%t = arith.sitofp %0 : i64 to f64; arith.truncf %t : f64 to f32", F32),
        ("%t = arith.sitofp %0 : i64 to f32; arith.truncf %t : f32 to bf16", BF16),
    ]
    results = run_scalars(device, [(x, I64)], outputs)
    check(np.array([results[0][0], results[1][1]]), 2.0**60, "through a wider float")
    for source in FLOATS:
        x = source.round(rng.uniform(-200, 200, 64))
        [result] = run_scalars(device, [(x, source)], [(f"arith.fptosi %0 : {source} to i32", I32)])
        check(result, np.trunc(x), f"fptosi of {source}")


def test_tiles_of_wide_integers_round_once(device, rng):
    for source in [I32, U32, I64]:
        k = Kernel()
        x = integers_near_ties(rng, source, 256).reshape(4, 64)
        odd = np.reshape([round_to_odd(Fraction(int(n))) for n in x.ravel()], x.shape)
        tile = k.load(x, source)
        for target, mode in itertools.product([F32, F16, BF16, F8E5M2], ROUNDINGS):
            result = k.op(
                "tcvt", [tile], k.tile(x.shape, target), f"rmode = #pto<round_mode {mode}>"
            )
            k.expect(result, target.round(odd, mode), f"from {source}, {mode}")
        k.check(device)


def test_f64_scalars_fill_tiles(device, rng):
    k = Kernel()
    for element in FLOATS:
        for nudge in [2.0**-40, -(2.0**-40)]:
            number = 1 + rng.choice([0.5, 1.5]) * 2.0**-element.mantissa_bits + nudge
            tile = k.op("texpands", [k.argument(repr(number), "f64")], k.tile((1, 64), element))
            k.expect(tile, np.full((1, 64), element.round(number)), number)
    k.check(device)


def test_rounding_without_a_change_of_type(device, rng):
    for element in FLOATS:
        k = Kernel()
        x = sample(rng, element, 256).reshape(4, 64)
        tile = k.load(x, element)
        for mode, saturation in itertools.product(ROUNDINGS, ["ON", "OFF"]):
            attributes = (
                f"rmode = #pto<round_mode {mode}>, satmode = #pto<saturation_mode {saturation}>"
            )
            whole = ROUNDINGS[mode](x) if mode in ["FLOOR", "CEIL", "TRUNC"] else x
            result = k.op("tcvt", [tile], k.tile(x.shape, element), attributes)
            k.expect(result, element.round(whole, saturate=saturation == "ON"), attributes)
        k.check(device)


def test_moves_between_floats_and_integers_copy_bits(device, rng):
    k = Kernel()
    for floats, integers in [
        (F32, U32),
        (F32, I32),
        (BF16, Integer("i16", np.int16)),
        (F8E5M2, U8),
    ]:
        x = integers.decode(integers.encode(rng.integers(0, 2**32, (4, 64))))
        moved = k.op("tmov", [k.load(x, integers)], k.tile(x.shape, floats))
        k.expect(moved, floats.decode(integers.encode(x).view(floats.dtype)), "to floats")
        k.expect(k.op("tmov", [moved], k.tile(x.shape, integers)), x, "and back")
        zero = k.index(0)
        part = k.op("textract", [moved, zero, zero], k.tile((2, 32), integers))
        k.expect(part, x[:2, :32], "textract")
    x = rng.integers(-99, 99, (4, 64))
    k.expect(k.op("tmov", [k.load(x, I32)], k.tile(x.shape, F16)), x, "another width converts")
    k.check(device)


main(globals())
