import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from factorloom import simd
from factorloom.simd import LANES, load, pointers, store


@njit
def exp_and_log(values, result):
    store(pointers(result), simd.exp(load(pointers(values))))
    numbers = load(pointers(values) + LANES)
    store(pointers(result) + LANES, simd.log(numbers))
    store(
        pointers(result) + 2 * LANES, simd.log_ratio(numbers + 1e-300, load(pointers(result)) + 1.0)
    )


@njit
def move_rows(source, starts, n, tile, target, differences):
    simd.gather_rows(pointers(tile), pointers(source), pointers(starts))
    simd.add_rows(pointers(target), pointers(starts), n, pointers(tile))
    store(pointers(differences), simd.gather_differences(pointers(source), pointers(starts)))


def lanes(values):
    return st.lists(values, min_size=LANES, max_size=LANES)


@given(
    lanes(st.floats(-707, 700) | st.just(-np.inf)), lanes(st.floats(1e-307, 1e300) | st.just(0.0))
)
def test_exp_and_log_match_numpy(exponents, numbers):
    result = np.empty(3 * LANES)
    exp_and_log(np.array(exponents + numbers), result)
    with np.errstate(divide="ignore"):
        np.testing.assert_allclose(
            result[: 2 * LANES], [*np.exp(exponents), *np.log(numbers)], rtol=2e-15
        )
    ratios = np.log(np.add(numbers, 1e-300)) - np.log1p(np.exp(exponents))
    np.testing.assert_allclose(result[2 * LANES :], ratios, rtol=0, atol=1e-12)


@given(lanes(st.integers(0, 20)), st.integers(0, 10))
def test_rows_are_gathered_and_added(starts, n):
    source, starts = np.arange(30.0) ** 2, np.array(starts, np.int32)
    tile, target, differences = np.zeros((LANES, LANES)), np.zeros(30), np.zeros(LANES)
    move_rows(source, starts, n, tile, target, differences)
    places, wanted = starts + np.arange(LANES)[:, None], np.zeros(30)
    np.add.at(wanted, places[:n], source[places[:n]])
    assert (tile == source[places]).all() and (target == wanted).all()
    assert (differences == source[starts + 1] - source[starts]).all()
