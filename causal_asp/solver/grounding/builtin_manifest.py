"""The manifest of the builtin encodings, against which edited encodings are compared.

`builtin_manifest.json` has the canonical form of each builtin rule, and the parsed patterns of each
pattern file under the SHA-256 hash of that file. After a change to `encodings/` that the Python
code agrees with, regenerate it:

    python -m causal_asp.solver.grounding.builtin_manifest
"""

import hashlib
import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from clingo.ast import AST

from asp import syntax
from asp.syntax import Signature, canonicalise_statement
from causal_asp.core.errors import InputError
from causal_asp.core.settings import Model, Separation
from causal_asp.core.statements import list_mask_members
from causal_asp.io.encoding_files import (
    ENCODING_FILES,
    ENCODINGS_DIRECTORY,
    FACETS_FILE,
    NOTATION_FILE,
    PATTERN_FILES,
)
from causal_asp.io.file_access import read_utf8
from causal_asp.solver.grounding.rule_files import read_rules
from causal_asp.solver.relaxation import patterns
from causal_asp.solver.relaxation.patterns import Pattern, PatternScope
from causal_asp.solver.relaxation.projection_tables import select_table_class
from causal_asp.solver.relaxation.projection_types import PROJECTION_TYPES

MANIFEST_PATH = Path(__file__).with_name("builtin_manifest.json")
# The `facets.lp` of an earlier release. A copy of it gets the current facets.
_PREVIOUS_FACETS_HASH = "b5f45f28dc5261d0818bc0f542ba9a2b9f609bf99bd6d98b406523008310e87b"
_GRAPH_CLASSES = list(product(Model, Separation))


class Definition(NamedTuple):
    """A rule as clingo prints it. `file` names its encoding file, and is empty for a user rule."""

    file: str
    text: str
    derived_predicates: frozenset[Signature]
    referenced_predicates: frozenset[Signature]

    @classmethod
    def from_rule(cls, file: str, rule: AST) -> Definition:
        """Return the definition of the parsed `rule`, which stands in the encoding `file`."""
        derived = frozenset(syntax.get_derived_predicates(rule))
        return cls(file, str(rule), derived, syntax.get_referenced_predicates(rule))


class BuiltinManifest(NamedTuple):
    """The parsed contents of `builtin_manifest.json`.

    `predicates` are all those of the builtin definitions, and `notation_predicates` those that
    `notation.lp` derives. A `#const` for one of `identifiers` would change a builtin rule.
    `pattern_files` maps a file's hash to its rows from `_iter_pattern_rows`.
    """

    definitions: dict[str, Definition]  # by canonical form
    predicates: frozenset[Signature]
    notation_predicates: frozenset[Signature]
    identifiers: frozenset[str]
    pattern_files: dict[str, Any]

    def get_patterns(self, path: Path, scope: PatternScope) -> list[Pattern] | None:
        """Return the stored patterns of the file `path` that are sound in `scope`, or None if its
        text is not exactly that of a builtin pattern file.

        Each was checked against its tables when the manifest was rendered, and names those tables.
        """
        if (digest := _hash_file(path)) == _PREVIOUS_FACETS_HASH:
            digest = _hash_file(ENCODINGS_DIRECTORY / f"{FACETS_FILE}.lp")
        rows = self.pattern_files.get(digest)
        class_bit = 1 << _GRAPH_CLASSES.index((scope.model, scope.separation))
        return rows and [
            Pattern(
                PROJECTION_TYPES[type_index],
                tuple(zip(columns, coefficients, strict=True)),
                rhs,
                _select_table_classes(type_index, class_mask),
            )
            for class_mask, type_index, columns, coefficients, rhs in rows
            if class_mask & class_bit
        ]


@cache
def load_builtin_manifest() -> BuiltinManifest:
    """Return the manifest of the builtin encodings, which is read once per process."""
    sections = json.loads(MANIFEST_PATH.read_text())
    definitions = {
        key: Definition(file, text, *(frozenset(map(tuple, each)) for each in signatures))
        for key, file, text, *signatures in sections.pop("definitions")
    }
    texts = " ".join(definition.text for definition in definitions.values())
    return BuiltinManifest(
        definitions,
        frozenset({("plus", 3)}).union(
            *(each.referenced_predicates for each in definitions.values())
        ),
        frozenset(map(tuple, sections.pop("notation"))),
        frozenset(re.findall(r"\w+", f"{texts} cyclic d _batch")),
        sections,
    )


def render_builtin_manifest() -> str:
    """Return the text of `builtin_manifest.json` for the current files in `encodings/`."""
    notation = set().union(
        *map(syntax.get_derived_predicates, read_rules(ENCODINGS_DIRECTORY / NOTATION_FILE))
    )
    sections: dict[str, list[Any]] = {"definitions": [], "notation": sorted(notation)}
    for file in ENCODING_FILES:
        path = ENCODINGS_DIRECTORY / f"{file}.lp"
        if file in PATTERN_FILES:
            sections[_hash_file(path)] = list(_iter_pattern_rows(path))
            continue
        for rule in read_rules(path):
            _, text, *signatures = Definition.from_rule(file, rule)
            sections["definitions"].append(
                [canonicalise_statement(text), file, text, *map(sorted, signatures)]
            )
    blocks = (
        f'"{name}": [\n' + ",\n".join(json.dumps(x, separators=(",", ":")) for x in lines) + "\n]"
        for name, lines in sections.items()
    )
    return "{\n" + ",\n".join(blocks) + "\n}\n"


def _iter_pattern_rows(path: Path) -> Iterator[list[Any]]:
    """Yield a manifest row for each pattern in the file `path`: a bit mask over `_GRAPH_CLASSES` of
    where it applies, the index of its projection type, its columns, coefficients and right-hand
    side. Raises `InputError` if a constraint is not a sound pattern in every class.
    """
    class_masks: dict[Pattern, int] = {}
    for rule in filter(syntax.is_constraint, read_rules(path)):
        for class_index, scope in enumerate(PatternScope(*each) for each in _GRAPH_CLASSES):
            rule_patterns = patterns.parse_sound_patterns(str(rule), scope)
            if rule_patterns is None:
                raise InputError(
                    f"{syntax.format_location(rule)} is not a sound pattern for {scope}."
                )
            for pattern in rule_patterns:
                class_masks[pattern] = class_masks.get(pattern, 0) | 1 << class_index
    for (projection_type, terms, rhs, _), mask in class_masks.items():
        yield [mask, PROJECTION_TYPES.index(projection_type), *zip(*terms, strict=True), rhs]


@cache
def _select_table_classes(type_index: int, class_mask: int) -> tuple[str, ...]:
    """Return the classes of the tables that `parse_sound_patterns` checks for the projection type
    `type_index`, in the members of `_GRAPH_CLASSES` that `class_mask` selects.
    """
    return tuple(
        select_table_class(PROJECTION_TYPES[type_index], *_GRAPH_CLASSES[index])
        for index in list_mask_members(class_mask)
    )


def _hash_file(path: Path) -> str:
    """Return the hexadecimal SHA-256 hash of the text of the file `path`."""
    return hashlib.sha256(read_utf8(path).encode()).hexdigest()


if __name__ == "__main__":
    MANIFEST_PATH.write_text(render_builtin_manifest())
