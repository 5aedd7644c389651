"""Reading ASP files, with clingo's errors as `InputError`."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from clingo import parse_term
from clingo.ast import AST

from asp import syntax
from asp.syntax import ProgramError
from causal_asp.core.errors import InputError
from causal_asp.io.file_access import read_utf8


@contextmanager
def convert_program_errors() -> Iterator[None]:
    """Re-raise a `ProgramError` from the block as an `InputError` with the same message."""
    try:
        yield
    except ProgramError as error:
        raise InputError(str(error)) from error


def read_rules(path: Path) -> list[AST]:
    """Return the parsed statements of the ASP file `path`. Raises `InputError` if it is invalid."""
    read_utf8(path)  # gives a more specific error than clingo for an unreadable file
    with convert_program_errors():
        return syntax.parse_program(path.absolute())


def read_declared_variables(paths: Iterable[str]) -> list[str]:
    """Return the name in each fact `variable("Name").` of the rule files `paths`."""
    rules = (rule for path in paths for rule in read_rules(Path(path)))
    matches = (re.fullmatch(rf"variable\(({syntax.STRING})\)\.", str(rule)) for rule in rules)
    return [parse_term(match[1]).string for match in matches if match]
