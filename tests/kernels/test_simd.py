"""Each vector operation against numpy, on this CPU and when compiled for others."""

import os
import platform
import subprocess
import sys

import numba
import numpy as np
import pytest

from causal_asp.kernels import simd
from causal_asp.kernels.simd import broadcast_scalar, load_vector, store_vector


@numba.njit
def apply_shared_operations(operands, results):
    a, b = load_vector(operands, 0), load_vector(operands, 1)
    store_vector(results, 0, a + b)
    store_vector(results, 1, a - b)
    store_vector(results, 2, simd.minimum(a, b))
    store_vector(results, 3, simd.maximum(a, b))
    store_vector(results, 4, broadcast_scalar(operands[1, 2]))


@numba.njit
def apply_integer_operations(operands, results):
    a, b = load_vector(operands, 0), load_vector(operands, 1)
    store_vector(results, 0, a | b)
    store_vector(results, 1, a & b)
    store_vector(results, 2, simd.and_not(a, b))
    return simd.compare_greater(a, b), simd.compare_not_equal(a, b)


@numba.njit
def add_gathered_squares(values, indices):
    gathered = simd.gather_vector(values, indices, 1)
    simd.scatter_add(values, indices, 0, gathered * gathered)


@numba.njit
def count_word_bits(word):
    return simd.count_bits(word), simd.count_trailing_zeros(word)


def draw_operands(dtype):
    operands = simd.allocate_vectors(2, dtype=dtype)
    operands.view(np.uint8)[:] = np.random.default_rng(0).integers(256, size=(2, 64))
    operands[1, ::3] = operands[0, ::3]
    return operands


def test_byte_arithmetic_saturates():
    operands, results = draw_operands(np.uint8), np.zeros((5, 64), np.uint8)
    apply_shared_operations(operands, results)
    a, b = operands.astype(int)
    expected = [a + b, a - b, np.minimum(a, b), np.maximum(a, b), np.full(64, b[2])]
    assert (results == np.clip(expected, 0, 255)).all()


def test_float_arithmetic_matches_numpy():
    a, b = operands = np.random.default_rng(0).normal(size=(2, 16)).astype(np.float32)
    apply_shared_operations(operands, results := np.zeros((5, 16), np.float32))
    assert (results == [a + b, a - b, np.minimum(a, b), np.maximum(a, b), [b[2]] * 16]).all()


@pytest.mark.parametrize("dtype", [np.uint8, np.int64])
def test_bitwise_operations_and_unsigned_comparisons_match_numpy(dtype):
    a, b = operands = draw_operands(dtype)
    masks = apply_integer_operations(operands, results := np.zeros((3, len(a)), dtype))
    assert (results == [a | b, a & b, a & ~b]).all()
    a, b = operands.view(f"u{a.itemsize}")
    for mask, expected in zip(masks, [a > b, a != b], strict=True):
        assert mask % 2**64 == sum(1 << int(lane) for lane in np.flatnonzero(expected))


def test_scatter_accumulates_lanes_with_the_same_index():
    values = np.arange(10, dtype=np.float32)
    indices = np.random.default_rng(0).integers(10, size=32, dtype=np.uint32)
    np.add.at(expected := values.copy(), indices[:16], values[indices[16:]] ** 2)
    add_gathered_squares(values, indices)
    assert (values == expected).all()


@pytest.mark.parametrize(("word", "expected"), [(1, (1, 0)), (40, (2, 3)), (-(2**63), (1, 63))])
def test_bit_counts(word, expected):
    assert count_word_bits(word) == expected


@pytest.mark.parametrize("cpu", ["generic", pytest.param("haswell", marks=pytest.mark.slow)])
def test_operations_hold_when_compiled_for_another_cpu(cpu):
    if cpu != "generic" and platform.machine() != "x86_64":
        pytest.skip(f"{cpu} needs x86-64")
    environment = os.environ | {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": ""}
    command = [sys.executable, "-m", "pytest", __file__, "-q", "-k", "not another_cpu"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
