"""Detecting integer overflow in logic programs, where clingo would wrap silently at 32 bits."""

import math
import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from clingo import Control, Number, String, Supremum, Symbol, SymbolType, ast
from clingo.ast import AST, AggregateFunction, ASTType, BinaryOperator

from asp import syntax
from asp.syntax import ProgramError, check_integer, format_location

_OPERATIONS: dict[int, Callable[[int, int], float]] = {
    BinaryOperator.Plus.value: operator.add,
    BinaryOperator.Minus.value: operator.sub,
    BinaryOperator.Multiplication.value: operator.mul,
    BinaryOperator.Division.value: operator.truediv,
    BinaryOperator.Modulo.value: math.fmod,
    # An exponent above 32 overflows for any base but -1, 0 and 1, so only its parity is kept.
    BinaryOperator.Power.value: lambda base, exponent: base ** min(exponent, 32 + exponent % 2),
    BinaryOperator.And.value: operator.and_,
    BinaryOperator.Or.value: operator.or_,
    BinaryOperator.XOr.value: operator.xor,
}
_ARITHMETIC = re.compile(r"[+*]|[^:]-|#sum")  # in a printed statement
_BINDER = re.compile(r"^\w+\([^-+*\n]*\)$|^\w+(?= = )|(?<= = )\w+$", re.MULTILINE)
_SUMS = AggregateFunction.Sum.value, AggregateFunction.SumPlus.value


def ground_with_checks(
    control: Control, text: str, statements: Iterable[AST], messages: list[str]
) -> None:
    """Ground the source `text` and the parsed `statements` on `control`.

    Raises `ProgramError` for an integer overflow in `statements`, and for any clingo error or
    warning. `messages` is the list that the logger of `control` appends to.
    """
    checker = _OverflowChecker()
    with syntax.raise_logged_errors(messages):
        control.add(text)
        with ast.ProgramBuilder(control) as builder:
            for statement in checker.add_checks(statements):
                builder.add(statement)
        control.ground(context=checker)


class _OverflowChecker(ast.Transformer):
    """Adds checks to statements, and evaluates them as the `context` of `Control.ground`.

    A check is a comparison that always holds, and that repeats an arithmetic term with Python's
    integers. It joins the innermost body or condition. The term itself stays, because clingo can
    bind X through `p(X+1)`. In a comparison, which clingo evaluates before any check, the term is
    replaced instead, unless it may have to bind a variable. Grounding raises `ProgramError` if a
    value, or the total absolute weight of the distinct tuples of a `#sum`, overflows.
    """

    def __init__(self) -> None:
        self._pending_checks: list[AST] = []
        self._bound_variables: set[str] = set()
        self._sum_tuples: set[tuple[Symbol, ...]] = set()
        self._sum_totals: dict[Symbol, int] = defaultdict(int)

    def add_checks(self, statements: Iterable[AST]) -> Iterator[AST]:
        """Yield `statements` with their checks. Those of a `#const` form a rule of their own."""
        for statement in statements:
            has_arithmetic = _ARITHMETIC.search(str(statement))
            self._bound_variables = _find_bound_variables(statement) if has_arithmetic else set()
            yield self.visit(statement) if has_arithmetic else statement
            if self._pending_checks:
                yield syntax.parse_program("_checked.")[0].update(body=self._pop_checks(0))

    def visit(self, node: AST, *_: Any, **state: Any) -> AST:  # type: ignore[override]
        """Return `node` with checks. `state["parent"]` is the enclosing aggregate or comparison."""
        start, node_type = len(self._pending_checks), node.ast_type
        if node_type == ASTType.BinaryOperation:
            is_compared = "parent" in state and state["parent"].ast_type == ASTType.Comparison
            if is_compared and syntax.find_variables(str(node)) <= self._bound_variables:
                # The bitwise or with 0 makes clingo report an undefined operation.
                zero = ast.SymbolicTerm(node.location, Number(0))
                call = _convert_to_calls(node)
                return ast.BinaryOperation(node.location, BinaryOperator.Or, call, zero)
            self._pending_checks.append(_convert_to_calls(node))
            return node
        if node_type in (ASTType.BodyAggregate, ASTType.HeadAggregate, ASTType.Comparison):
            state = {"parent": node}
        node = node.update(**self.visit_children(node, **state))
        is_element = node_type in (ASTType.BodyAggregateElement, ASTType.HeadAggregateElement)
        if is_element and state["parent"].function in _SUMS and node.terms:
            terms = [*map(_convert_to_calls, node.terms)]
            self._pending_checks.append(_make_call("add_weight", terms[0], terms))
        if node_type == ASTType.HeadAggregateElement:
            literals = [*node.condition.condition, *self._pop_checks(start)]
            return node.update(condition=node.condition.update(condition=literals))
        keys = {"body", "condition"}.intersection(node.child_keys)
        return node.update(**{key: [*getattr(node, key), *self._pop_checks(start)] for key in keys})

    def apply_operator(self, location: Symbol, code: Symbol, left: Symbol, right: Symbol) -> Symbol:
        """Return the value of the `BinaryOperator` with `code` on `left` and `right` (clingo
        callback). An undefined operation gives `#sup`; clingo reports the original term.
        """
        with suppress(ZeroDivisionError, ValueError):
            if left.type == right.type == SymbolType.Number:
                value = int(_OPERATIONS[code.number](left.number, right.number))
                return Number(check_integer(value, location.string, "the result of an operation"))
        return Supremum

    def add_weight(self, location: Symbol, weight: Symbol, *terms: Symbol) -> Symbol:
        """Add `weight` to the total of the sums at `location`, once for each tuple of `terms`
        (clingo callback).
        """
        if weight.type == SymbolType.Number and (location, weight, *terms) not in self._sum_tuples:
            self._sum_tuples.add((location, weight, *terms))
            self._sum_totals[location] += abs(weight.number)
            check_integer(self._sum_totals[location], location.string, "the total weight of a #sum")
        return weight

    def __getattr__(self, name: str) -> Any:
        """Raise `ProgramError` for a user's call of the external function `name`."""
        raise ProgramError(f"The external function @{name} is not defined.")

    def _pop_checks(self, start: int) -> list[AST]:
        """Remove the pending calls from index `start` on, and return each as `call <= #sup`."""
        calls, self._pending_checks[start:] = self._pending_checks[start:], []
        return [
            ast.Literal(
                call.location,
                ast.Sign.NoSign,
                ast.Comparison(
                    call,
                    [
                        ast.Guard(
                            ast.ComparisonOperator.LessEqual,
                            ast.SymbolicTerm(call.location, Supremum),
                        )
                    ],
                ),
            )
            for call in calls
        ]


def _find_bound_variables(statement: AST) -> set[str]:
    """Return the variables of `statement` that are bound without arithmetic: by a positive atom of
    a predicate that it does not derive, or as one side of an equality.
    """
    derived = syntax.get_derived_predicates(statement)
    literals = (
        str(node)
        for node in syntax.iter_descendants(statement, ASTType.SymbolicAtom)
        if node.ast_type == ASTType.Literal and not syntax.get_referenced_predicates(node) & derived
    )
    return syntax.find_variables(" ".join(_BINDER.findall("\n".join(literals))))


def _convert_to_calls(term: AST) -> AST:
    """Return `term` with each binary operation replaced by a call of `apply_operator`."""
    if term.ast_type == ASTType.UnaryOperation:
        return term.update(argument=_convert_to_calls(term.argument))
    if term.ast_type == ASTType.Interval:
        return term.update(left=_convert_to_calls(term.left), right=_convert_to_calls(term.right))
    if term.ast_type != ASTType.BinaryOperation:
        return term
    code = ast.SymbolicTerm(term.location, Number(term.operator_type))
    operands = map(_convert_to_calls, (term.left, term.right))
    return _make_call("apply_operator", term, [code, *operands])


def _make_call(name: str, origin: AST, arguments: list[AST]) -> AST:
    """Return the term `@name(Location,arguments)`, with the source location of `origin`."""
    location = ast.SymbolicTerm(origin.location, String(format_location(origin)))
    return ast.Function(origin.location, name, [location, *arguments], True)
