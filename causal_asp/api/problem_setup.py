"""The conversion of a user's arguments to `Settings` and a `Problem`."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from asp.options import check_option, join_option_values
from causal_asp.api.arguments import RunOptions
from causal_asp.core.errors import InputError, check_known_names
from causal_asp.core.graph import Claim
from causal_asp.core.knowledge import Knowledge
from causal_asp.core.options import FilePath, validate_integer, validate_time_limit
from causal_asp.core.problem import Problem
from causal_asp.core.settings import (
    Model,
    Separation,
    Settings,
    SolverOptions,
    Strategy,
    parse_choice,
)
from causal_asp.core.statements import MAX_VARIABLES, Statements
from causal_asp.io.knowledge_sources import (
    KnowledgeArguments,
    resolve_knowledge,
)
from causal_asp.solver.grounding.rule_files import read_declared_variables
lazy from causal_asp.io.statement_file import read_statements


def build_settings(**options: Any) -> Settings:
    """Validate `options`, which are fields of `SolverOptions`, and return them as `Settings`."""
    requested = SolverOptions(**options)
    rules, without, clingo_options = (
        (value,) if isinstance(value, str | os.PathLike) else value
        for value in (requested.rules, requested.without, requested.clingo_options)
    )
    threads = (os.process_cpu_count() or 1) if requested.threads is None else requested.threads
    time_limit = Settings.time_limit if requested.time_limit is None else requested.time_limit
    settings = replace(
        Settings(**vars(requested)),
        model=parse_choice(Model, requested.model, "model"),
        separation=parse_choice(Separation, requested.separation or Separation.D, "separation"),
        strategy=parse_choice(Strategy, requested.strategy, "strategy"),
        time_limit=validate_time_limit("time_limit", time_limit),
        threads=validate_integer("threads", threads, minimum=1),
        seed=validate_integer("seed", requested.seed, minimum=0),
        rules=tuple(os.fspath(path) for path in rules),
        encodings=None if requested.encodings is None else os.fspath(requested.encodings),
        features=requested.features or requested.confidence,
        without=tuple(map(str, without)),
        clingo_options=tuple(join_option_values([*map(str, clingo_options)])),
        top=validate_integer("top", requested.top, minimum=0),
    )
    for option in settings.clingo_options:
        try:
            check_option(option)
        except ValueError as error:
            raise InputError(
                f"clingo_options (--clingo-option) has '{option}', but {error}"
            ) from None
    if settings.without and settings.strategy.is_native:
        raise InputError(
            f"without (--without) is {list(settings.without)}, "
            f"but the strategy {settings.strategy} has no technique to disable."
        )
    return settings


def get_knowledge_arguments(options: RunOptions) -> KnowledgeArguments:
    """Return the background knowledge in `options`, not yet resolved against the variables."""
    return KnowledgeArguments(options.knowledge, options.tiers, options.forbid, options.require)


def read_problem(
    statements: Statements | FilePath,
    knowledge: Knowledge | FilePath | KnowledgeArguments | None,
    settings: Settings,
    *,
    adds_variables: bool = True,
) -> Problem:
    """Return the problem of `statements` and `knowledge`, reading each if it is a path.

    If `adds_variables` is true, it also has the variables that the rule files declare.
    """
    if isinstance(statements, str | os.PathLike):
        statements = read_statements(Path(statements))
    declared = read_declared_variables(settings.rules if adds_variables else ())
    statements = replace(
        statements, variables=(*dict.fromkeys([*statements.variables, *declared]),)
    )
    if declared and len(statements.variables) > MAX_VARIABLES:
        raise InputError(
            f"With those that the rules declare, there are {len(statements.variables)} variables. "
            f"The maximum is {MAX_VARIABLES}."
        )
    premises = resolve_knowledge(knowledge, statements.variables)
    problem = Problem.from_statements(statements, premises, settings)
    validate_claims([claim for premise in problem.knowledge for claim in premise.claims], problem)
    return problem


def validate_claims(claims: Sequence[Claim], problem: Problem) -> None:
    """Raise an InputError unless each of `claims` relates two distinct variables of `problem`."""
    for claim in claims:
        check_known_names((claim.x, claim.y), problem.variables, "variable")
        if claim.x == claim.y:
            raise InputError(f"'{claim.kind}' needs two different variables, got {claim.x} twice.")
