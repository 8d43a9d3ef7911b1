"""All the messages of a table, in about two passes over it, whatever its arity."""

from factorgraph.bp.semiring import across, plus, times, zero
from factorloom.jit import inline
from factorloom.simd import LANES, Pointer, Vector, load, load_first, splat, store


@inline
def _state(run: Pointer, k: int, wide: bool) -> Vector:
    return load(run + k * LANES) if wide else splat(run[k])


@inline
def outer_products(
    ring: int, wide: bool, sizes: Pointer, arity: int, end: Pointer, stack: Pointer
) -> tuple[Pointer, int]:
    """Stack the outer products of the last 1, 2, ..., `arity` messages of those before `end`.

    Returns the last product, and its length.
    """
    width = LANES if wide else 1
    length = sizes[arity - 1] * width
    message = end + -length
    for r in range(0, length, LANES):
        store(stack + r, load(message + r))
    for axis in range(arity - 2, -1, -1):
        message = message + -sizes[axis] * width
        for k in range(sizes[axis]):
            scale, row = _state(message, k, wide), stack + (k + 1) * length
            for r in range(0, length, LANES):
                # The next row overwrites what this one stores past its end.
                store(row + r, times(ring, scale, load(stack + r)))
        stack, length = stack + length, length * sizes[axis]
    return stack, length


@inline
def contract(
    ring: int,
    wide: bool,
    table: Pointer,
    sizes: Pointer,
    arity: int,
    incoming: Pointer,
    outgoing: Pointer,
    n: int,
    stack: Pointer,
) -> None:
    """Set outgoing_a[x_a] = sum over the other x of table[x] * prod_{b != a} incoming_b[x_b].

    Each step reads off the first axis's message, then sums that axis out of the table.
    """
    width, nothing = LANES if wide else 1, zero(ring)
    others, length = outer_products(ring, wide, sizes + 1, arity - 1, incoming + n, stack)
    for axis in range(arity - 1):
        size, whole = sizes[axis], length - length % LANES
        for k in range(size):
            row, sums = table + k * length, splat(nothing)
            for r in range(0, whole, LANES):
                sums = plus(ring, sums, times(ring, load(row + r), load(others + r)))
            if wide:
                store(outgoing + k * LANES, sums)
            else:
                last = load_first(row + whole, length - whole, nothing)
                last = times(ring, last, load_first(others + whole, length - whole, nothing))
                outgoing[k] = across(ring, plus(ring, sums, last))
        rest = others if axis < arity - 2 else outgoing + size * width
        for r in range(0, length, LANES):
            sums = times(ring, load(table + r), _state(incoming, 0, wide))
            for k in range(1, size):
                term = times(ring, load(table + (k * length + r)), _state(incoming, k, wide))
                sums = plus(ring, sums, term)
            store(rest + r, sums)
        incoming, outgoing, table = incoming + size * width, outgoing + size * width, rest
        length //= sizes[axis + 1]
        others = others + -length
