"""Parameter lists of which the default run takes only the first entries."""

import pytest


def mark_slow_after(count, cases):
    """Return `cases` for `pytest.mark.parametrize`, all but the first `count` marked slow."""
    return [
        pytest.param(
            *(case if isinstance(case, tuple) else [case]),
            marks=[pytest.mark.slow] if index >= count else [],
        )
        for index, case in enumerate(cases)
    ]
