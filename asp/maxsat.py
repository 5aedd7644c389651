"""The formats of the MaxSAT Evaluations: WCNF files and solver output."""

import re
from collections.abc import Set
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Self


@dataclass(frozen=True)
class Formula:
    """A weighted partial MaxSAT formula. A literal is a variable number, from 1, with a sign."""

    variable_count: int
    hard_clauses: list[list[int]]
    soft_clauses: list[tuple[int, list[int]]]  # weight, clause
    comments: list[str]

    @classmethod
    def from_wcnf(cls, text: str) -> Self:
        """Parse WCNF `text` in the 2022 format or the older one with a `p wcnf` header. Raises
        `ValueError` if it is neither.
        """
        hard, soft, comments, hard_marker, variable_count = [], [], [], "h", 0
        for line in filter(str.strip, text.split("\n")):
            first, *rest = line.split()
            if first == "c":
                comments.append(line[2:])
            elif first == "p":
                _, _, _, hard_marker = rest
            else:
                *clause, _ = map(int, rest)
                variable_count = max([variable_count, *map(abs, clause)])
                if first == hard_marker:
                    hard.append(clause)
                else:
                    soft.append((int(first), clause))
        return cls(variable_count, hard, soft, comments)

    def to_wcnf(self, *, old_format: bool = False) -> str:
        """Return the formula as WCNF text.

        The format in use since 2022 marks hard clauses with `h`. If `old_format` is true, the text
        has a `p wcnf` header and marks them with the top weight.
        """
        lines = [f"c {comment}" for comment in self.comments]
        hard_marker = str(sum(weight for weight, _ in self.soft_clauses) + 1) if old_format else "h"
        if old_format:
            lines.append(
                f"p wcnf {self.variable_count} "
                f"{len(self.hard_clauses) + len(self.soft_clauses)} {hard_marker}"
            )
        # Indexed by literal: a negative literal indexes from the end of the list.
        literal_texts = [
            f" {x}" for x in chain(range(self.variable_count + 1), range(-self.variable_count, 0))
        ]
        clauses = chain(zip(repeat(hard_marker), self.hard_clauses), self.soft_clauses)
        lines += (
            f"{weight}{''.join([literal_texts[x] for x in clause])} 0" for weight, clause in clauses
        )
        return "\n".join(lines) + "\n"

    def compute_cost(self, true_variables: Set[int]) -> int | None:
        """Return the total weight of the soft clauses that are violated when exactly
        `true_variables` are true, or None if a hard clause is violated.
        """

        def is_violated(clause: list[int]) -> bool:
            return all((abs(literal) in true_variables) != (literal > 0) for literal in clause)

        if any(map(is_violated, self.hard_clauses)):
            return None
        return sum(weight for weight, clause in self.soft_clauses if is_violated(clause))


@dataclass(frozen=True)
class SolverOutput:
    """A MaxSAT solver's last status (`s` line), cost (`o` line) and model (`v` lines). A field is
    None if the solver printed no such line.
    """

    status: str | None
    cost: int | None
    true_variables: frozenset[int] | None

    @classmethod
    def from_text(cls, output: str, variable_count: int | None = None) -> Self:
        """Parse a solver's standard `output`.

        A model may span several `v` lines. If it is a bit string, `variable_count` distinguishes
        one wrapped model from several consecutive ones.
        """
        statuses = re.findall(r"^s +(.*?)\s*$", output, re.MULTILINE)
        costs = re.findall(r"^o +(\d+)\s*$", output, re.MULTILINE)
        parts = re.split(r"^[os] .*", output, flags=re.MULTILINE)
        models = (re.findall(r"^v[ \t]+([-\d \t\r]*)$", part, re.MULTILINE) for part in parts[::-1])
        lines = next(filter(None, models), None)
        return cls(
            statuses[-1] if statuses else None,
            int(costs[-1]) if costs else None,
            _parse_last_model(lines, variable_count) if lines else None,
        )


def _parse_last_model(lines: list[str], variable_count: int | None) -> frozenset[int]:
    """Return the true variables of the last model in `lines`, the contents of `v` lines.

    A model is a bit string or a list of literals. In a list, a terminating 0 or a repeated variable
    starts a new model. A last line with at least `variable_count` bits is a model by itself.
    """
    if set(bits := "".join("".join(lines).split())) <= {"0", "1"}:
        if variable_count and len(last_line_bits := "".join(lines[-1].split())) >= variable_count:
            bits = last_line_bits
        return frozenset(number for number, bit in enumerate(bits, 1) if bit == "1")
    model: dict[int, int] = {}
    for literal in map(int, re.findall(r"-?\d+", " ".join(lines))):
        if 0 in model or abs(literal) in model:
            model.clear()
        model[abs(literal)] = literal
    return frozenset(literal for literal in model.values() if literal > 0)
