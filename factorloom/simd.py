"""Vectors of eight floats, and raw pointers, for Numba kernels.

Numba has no vector exp or log, and its loops vectorise poorly over a handful of states. These
operations are portable LLVM: on narrower hardware a vector is several registers. Nothing here
checks bounds, and an array that `load` reads needs LANES numbers of slack after its end.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
Vector = Any  # LANES floats in registers
Pointer = Any  # to the elements of an array: p[k] reads or writes, and p + k moves on

_DOUBLE, _INT32, _INT64 = ir.DoubleType(), ir.IntType(32), ir.IntType(64)
_FLOATS, _INTS = ir.VectorType(_DOUBLE, LANES), ir.VectorType(_INT64, LANES)
_BITS = ir.VectorType(ir.IntType(1), LANES)


class _VectorType(types.Type):
    pass


_vector, _mask = _VectorType("vector"), _VectorType("vector_mask")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS if kind == _vector else _BITS)


def _shuffle(builder: Any, a: Any, b: Any, picks: Any) -> Any:
    picks = list(picks)
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT32, len(picks)), picks))


def _spread(builder: Any, value: Any) -> Any:
    """Return a vector as it is, and a number in every lane."""
    if isinstance(value, float):
        return ir.Constant(_FLOATS, [value] * LANES)
    if isinstance(value, int):
        return ir.Constant(_INTS, [value] * LANES)
    if isinstance(value.type, ir.VectorType):
        return value
    empty = ir.Constant(ir.VectorType(value.type, LANES), ir.Undefined)
    return _shuffle(builder, builder.insert_element(empty, value, _INT32(0)), empty, [0] * LANES)


def _arithmetic(name: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        return getattr(builder, name)(_spread(builder, a), _spread(builder, b), flags=["contract"])

    return emit


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(
        symbol, _spread(builder, a), _spread(builder, b)
    )


_add, _subtract, _multiply, _divide = map(_arithmetic, ["fadd", "fsub", "fmul", "fdiv"])
_above, _below = _comparison(">"), _comparison("<")


def _overload(function: Any, emit: Callable[..., Any], result: Any, *operands: Any) -> None:
    type_callable(function)(lambda _: lambda a, b: result if (a, b) in operands else None)
    for pair in operands:
        lower_builtin(function, *pair)(lambda _, builder, __, values: emit(builder, *values))


_MIXED = (_vector, _vector), (_vector, types.float64), (types.float64, _vector)
_overload(operator.add, _add, _vector, *_MIXED)
_overload(operator.sub, _subtract, _vector, *_MIXED)
_overload(operator.mul, _multiply, _vector, *_MIXED)
_overload(operator.truediv, _divide, _vector, *_MIXED)
_overload(operator.gt, _above, _mask, *_MIXED)
_overload(operator.lt, _below, _mask, *_MIXED)
_overload(operator.and_, ir.IRBuilder.and_, _mask, (_mask, _mask))
_overload(operator.or_, ir.IRBuilder.or_, _mask, (_mask, _mask))


@type_callable(operator.add)
def _type_of_moved_pointer(_: Any) -> Any:
    return lambda a, b: a if isinstance(a, types.CPointer) and b in types.integer_domain else None


@lower_builtin(operator.add, types.CPointer, types.Integer)
def _move_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.gep(values[0], [context.cast(builder, values[1], signature.args[1], types.intp)])


def _operation(result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(builder, *values)` callable in kernels, as `emit(*values)`."""

    def decorate(emit: Callable[..., Any]) -> Any:
        def define(*_: Any) -> None: ...

        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            value = emit(builder, *values)
            return context.get_dummy_value() if result is types.void else value

        typers = (
            lambda a: result,
            lambda a, b: result,
            lambda a, b, c: result,
            lambda a, b, c, d: result,
            lambda a, b, c, d, e: result,
        )
        define.__name__, define.__doc__ = emit.__name__, emit.__doc__
        type_callable(define)(lambda _: typers[emit.__code__.co_argcount - 2])
        lower_builtin(define, types.VarArg(types.Any))(generate)
        return define

    return decorate


@intrinsic
def pointers(_: Any, arrays: Any) -> Any:
    """Replace a contiguous array, or each one in a NamedTuple, by a pointer to its elements."""

    def retype(kind: Any) -> Any:
        if isinstance(kind, types.BaseNamedTuple):
            return types.BaseTuple.from_types([retype(k) for k in kind], kind.instance_class)
        if isinstance(kind, types.Array):
            assert kind.layout == "C"
            return types.CPointer(kind.dtype)
        return kind

    def convert(context: Any, builder: Any, kind: Any, value: Any) -> Any:
        if isinstance(kind, types.BaseNamedTuple):
            parts = zip(kind, cgutils.unpack_tuple(builder, value), strict=True)
            fields = [convert(context, builder, *part) for part in parts]
            return context.make_tuple(builder, retype(kind), fields)
        if isinstance(kind, types.Array):
            return context.make_array(kind)(context, builder, value).data
        return value

    return retype(arrays)(arrays), lambda c, builder, _, values: convert(
        c, builder, arrays, *values
    )


def _llvm(builder: Any, name: str, result: Any, *values: Any, flags: Any = ()) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, values, fastmath=flags)


def _first_lanes(builder: Any, n: Any) -> Any:
    return builder.icmp_signed("<", ir.Constant(_INTS, list(range(LANES))), _spread(builder, n))


def _load(builder: Any, pointer: Any, kind: Any = _FLOATS) -> Any:
    return builder.load(builder.bitcast(pointer, kind.as_pointer()), align=8)


def _store(builder: Any, pointer: Any, value: Any) -> None:
    builder.store(value, builder.bitcast(pointer, _FLOATS.as_pointer()), align=8)


def _load_masked(builder: Any, pointer: Any, mask: Any, fill: Any) -> Any:
    pointer = builder.bitcast(pointer, _FLOATS.as_pointer())
    fill = _spread(builder, fill)
    return _llvm(builder, "masked.load.v8f64.p0", _FLOATS, pointer, _INT32(8), mask, fill)


def _store_masked(builder: Any, pointer: Any, mask: Any, value: Any) -> None:
    pointer = builder.bitcast(pointer, _FLOATS.as_pointer())
    _llvm(builder, "masked.store.v8f64.p0", ir.VoidType(), value, pointer, _INT32(8), mask)


@_operation(types.void)
def keep_alive(builder: Any, first: Any, second: Any) -> None:
    """Numba frees an array after its last mention, even if pointers to it are still in use."""


@_operation(types.void)
def publish(builder: Any, pointer: Any, count: Any) -> None:
    """Store an integer, so that a thread that `observe`s it also sees all earlier stores."""
    builder.store_atomic(count, pointer, "release", 8)


@_operation(types.int64)
def observe(builder: Any, pointer: Any) -> Any:
    return builder.load_atomic(pointer, "acquire", 8)


@_operation(_vector)
def splat(builder: Any, number: Any) -> Any:
    return _spread(builder, number)


@_operation(_vector)
def load(builder: Any, pointer: Any) -> Any:
    return _load(builder, pointer)


@_operation(types.void)
def store(builder: Any, pointer: Any, value: Any) -> None:
    _store(builder, pointer, _spread(builder, value))


@_operation(_vector)
def load_first(builder: Any, pointer: Any, n: Any, fill: Any) -> Any:
    """Load up to `n` numbers; the other lanes get `fill`."""
    return _load_masked(builder, pointer, _first_lanes(builder, n), fill)


@_operation(types.void)
def store_first(builder: Any, pointer: Any, n: Any, value: Any) -> None:
    _store_masked(builder, pointer, _first_lanes(builder, n), _spread(builder, value))


@_operation(_vector)
def where(builder: Any, mask: Any, a: Any, b: Any) -> Any:
    return builder.select(mask, _spread(builder, a), _spread(builder, b))


@_operation(_vector)
def maximum(builder: Any, a: Any, b: Any) -> Any:
    """The larger in each lane, and `b` where either is NaN."""
    return builder.select(_above(builder, a, b), _spread(builder, a), _spread(builder, b))


@_operation(_vector)
def minimum(builder: Any, a: Any, b: Any) -> Any:
    """The smaller in each lane, and `b` where either is NaN."""
    return builder.select(_below(builder, a, b), _spread(builder, a), _spread(builder, b))


@_operation(_vector)
def absolute(builder: Any, value: Any) -> Any:
    return _llvm(builder, "fabs.v8f64", _FLOATS, value)


@_operation(types.boolean)
def any_lane(builder: Any, mask: Any) -> Any:
    return _llvm(builder, "vector.reduce.or.v8i1", ir.IntType(1), mask)


@_operation(types.float64)
def first_lane(builder: Any, value: Any) -> Any:
    return builder.extract_element(value, _INT32(0))


@_operation(types.float64)
def lane_sum(builder: Any, value: Any) -> Any:
    zero = _DOUBLE(-0.0)
    return _llvm(builder, "vector.reduce.fadd.v8f64", _DOUBLE, zero, value, flags=["reassoc"])


@_operation(types.float64)
def lane_max(builder: Any, value: Any) -> Any:
    return _llvm(builder, "vector.reduce.fmax.v8f64", _DOUBLE, value, flags=["nnan", "nsz"])


def _polynomial(builder: Any, x: Any, coefficients: list[Any]) -> Any:
    """Estrin's scheme, whose chains of dependent operations are shorter than Horner's."""
    while len(coefficients) > 1:
        pairs = zip(coefficients[::2], coefficients[1::2], strict=False)
        odd_one = coefficients[len(coefficients) // 2 * 2 :]
        coefficients = [_add(builder, _multiply(builder, x, b), a) for a, b in pairs] + odd_one
        x = _multiply(builder, x, x)
    return coefficients[0]


_ROUNDER = 1.5 * 2**52  # Adding it leaves the nearest integer in a float's low bits.
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10


@_operation(_vector)
def exp(builder: Any, x: Any) -> Any:
    """e^x within 1e-15 for x up to 709; 0 below -708, and for NaN."""
    rounded = _add(builder, _multiply(builder, x, 1 / math.log(2)), _ROUNDER)
    n = _subtract(builder, rounded, _ROUNDER)
    rest = _subtract(builder, x, _multiply(builder, n, _LN2_HIGH))
    rest = _subtract(builder, rest, _multiply(builder, n, _LN2_LOW))
    power = _polynomial(builder, rest, [1 / math.factorial(k) for k in range(13)])
    exponent = builder.shl(builder.bitcast(rounded, _INTS), _spread(builder, 52))
    scaled = builder.bitcast(builder.add(builder.bitcast(power, _INTS), exponent), _FLOATS)
    return builder.select(_above(builder, x, -708.0), scaled, _spread(builder, 0.0))


def _logarithm(builder: Any, n: Any, a: Any, b: Any) -> Any:
    """n ln 2 + ln(a / b), for a near b: that log is 2 atanh((a - b) / (a + b))."""
    s = _divide(builder, _subtract(builder, a, b), _add(builder, a, b))
    series = _polynomial(builder, _multiply(builder, s, s), [2 / k for k in range(1, 20, 2)])
    return _add(builder, _multiply(builder, n, math.log(2)), _multiply(builder, s, series))


@_operation(_vector)
def log(builder: Any, x: Any) -> Any:
    """ln x for a finite x that isn't subnormal; -inf for 0."""
    root_half, one = 0x3FE6A09E667F3BCD, 0x3FF0000000000000
    # x = 2^n m with m within a factor of sqrt(2) of 1.
    bits = builder.add(builder.bitcast(x, _INTS), _spread(builder, one - root_half))
    n = builder.or_(builder.lshr(bits, _spread(builder, 52)), _spread(builder, 0x433 << 52))
    n = _subtract(builder, builder.bitcast(n, _FLOATS), 2.0**52 + 1023)
    m = builder.add(builder.and_(bits, _spread(builder, 2**52 - 1)), _spread(builder, root_half))
    m = builder.bitcast(m, _FLOATS)
    result = _logarithm(builder, n, m, 1.0)
    return builder.select(_above(builder, x, 0.0), result, _spread(builder, -math.inf))


@_operation(_vector)
def log_ratio(builder: Any, a: Any, b: Any) -> Any:
    """ln(a / b) for normal, positive numbers, with one division instead of two."""
    bits = [builder.bitcast(x, _INTS) for x in (a, b)]
    n = builder.add(builder.sub(*bits), _spread(builder, 2**51))
    n = builder.ashr(n, _spread(builder, 52))
    near = builder.bitcast(builder.add(bits[1], builder.shl(n, _spread(builder, 52))), _FLOATS)
    return _logarithm(builder, builder.sitofp(n, _FLOATS), a, near)


def _rows(builder: Any, pointer: Any, starts: Any) -> list[Any]:
    offsets = [builder.load(builder.gep(starts, [_INT64(lane)])) for lane in range(LANES)]
    return [builder.gep(pointer, [offset]) for offset in offsets]


def _columns(builder: Any, pointer: Any) -> list[Any]:
    return [builder.gep(pointer, [_INT64(k * LANES)]) for k in range(LANES)]


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    for bit in (1, 2, 4):
        low = [k - bit + LANES if k & bit else k for k in range(LANES)]
        high = [k + bit for k in low]
        rows = [
            _shuffle(builder, rows[k & ~bit], rows[k | bit], high if k & bit else low)
            for k in range(LANES)
        ]
    return rows


@_operation(types.void)
def gather_rows(builder: Any, tile: Any, source: Any, starts: Any) -> None:
    """Set tile[k * LANES + lane] = source[starts[lane] + k] for k and lane below LANES."""
    rows = [_load(builder, row) for row in _rows(builder, source, starts)]
    for column, value in zip(_columns(builder, tile), _transposed(builder, rows), strict=True):
        _store(builder, column, value)


@_operation(types.void)
def add_rows(builder: Any, target: Any, starts: Any, n: Any, tile: Any) -> None:
    """Add tile[k * LANES + lane] to target[starts[lane] + k] for k below both n and LANES."""
    values = _transposed(builder, [_load(builder, column) for column in _columns(builder, tile)])
    mask = _first_lanes(builder, n)
    for row, value in zip(_rows(builder, target, starts), values, strict=True):
        _store_masked(
            builder, row, mask, _add(builder, _load_masked(builder, row, mask, 0.0), value)
        )


@_operation(_vector)
def gather_differences(builder: Any, source: Any, starts: Any) -> Any:
    """Return source[starts[lane] + 1] - source[starts[lane]]."""
    pair = ir.VectorType(_DOUBLE, 2)
    parts = [_load(builder, row, pair) for row in _rows(builder, source, starts)]
    while len(parts) > 2:
        halves = zip(parts[::2], parts[1::2], strict=True)
        parts = [_shuffle(builder, a, b, range(2 * a.type.count)) for a, b in halves]
    return _differences(builder, *parts)


def _differences(builder: Any, low: Any, high: Any) -> Any:
    first, second = (_shuffle(builder, low, high, range(k, 2 * LANES, 2)) for k in (0, 1))
    return _subtract(builder, second, first)


@_operation(types.boolean)
def are_adjacent_pairs(builder: Any, starts: Any) -> Any:
    """Whether LANES 32-bit starts go up in twos, as they mostly do in a grid or a chain."""
    kind = ir.VectorType(_INT32, LANES)
    found = builder.load(builder.bitcast(starts, kind.as_pointer()), align=4)
    first = _shuffle(builder, found, found, [0] * LANES)
    wanted = builder.add(first, ir.Constant(kind, list(range(0, 2 * LANES, 2))))
    return _llvm(
        builder, "vector.reduce.and.v8i1", ir.IntType(1), builder.icmp_signed("==", found, wanted)
    )


@_operation(_vector)
def load_differences(builder: Any, pairs: Any) -> Any:
    """Return pairs[2 * lane + 1] - pairs[2 * lane]."""
    return _differences(builder, *(_load(builder, half) for half in _columns(builder, pairs)[:2]))


@_operation(types.void)
def add_to_seconds(builder: Any, pairs: Any, values: Any) -> None:
    """Add each lane to pairs[2 * lane + 1]."""
    for k, half in enumerate(_columns(builder, pairs)[:2]):
        picks = [(k * LANES + i) // 2 if i % 2 else LANES for i in range(LANES)]
        spaced = _shuffle(builder, values, _spread(builder, 0.0), picks)
        _store(builder, half, _add(builder, _load(builder, half), spaced))
