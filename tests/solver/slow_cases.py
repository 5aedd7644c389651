"""Splitting the cases of a parametrised test between the default run and `-m slow`."""

import pytest


def mark_slow_except(cases, default_cases):
    """Return `cases` as parameters, with those that are not in `default_cases` marked as slow."""
    return [
        case if case in default_cases else pytest.param(case, marks=pytest.mark.slow)
        for case in cases
    ]
