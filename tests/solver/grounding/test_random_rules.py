"""Solving with random user rules agrees with brute force."""

import pytest

from tests.random_rules import check_random_case
from tests.solver.slow_cases import mark_slow_except


@pytest.mark.parametrize("seed", mark_slow_except(range(90), range(12)))
def test_random_rules_agree_with_brute_force(seed, tmp_path):
    check_random_case(seed, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(1000, 3000))
def test_random_rules_agree_with_brute_force_on_more_seeds(seed, tmp_path):
    check_random_case(seed, tmp_path)
