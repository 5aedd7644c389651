"""The certificate file, as docs/certificate.md specifies it.

Reading checks only that each value is in its range. `checker.py` decides what the values prove.
"""

import json
from compression import zstd
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import numpy as np

from causal_asp.core.errors import InputError
from causal_asp.core.incumbent import INFINITE_COST
from causal_asp.core.statements import MAX_VARIABLES, Ints
from causal_asp.io.file_access import translate_read_errors, write_atomically
from causal_asp.io.limits import MAX_GRAPH_ELEMENTS, MAX_PROOF_BYTES, check_byte_count

SIGNATURE = b"causal-asp proof 1\n"
MAX_PATTERN_SIZE = 5
MAX_COEFFICIENT = MAX_PATTERN_TERMS = 127
_MAX_NAME_BYTES = 1 << 20
_COLUMN_COUNTS = 3, 3, 5, 4, 7, 2 + MAX_PATTERN_SIZE, 1, 1, 4, 1, 2


class AtomKind(IntEnum):
    """What the atom (kind, regime, x, y, set) says of the graph after intervening on `regime`."""

    SEPARATED = 0  # x < y are separated given the set
    ANCESTOR_OF_SET = 1  # x (equal to y) is an ancestor of a member of the set
    HAS_PARENT_OUTSIDE_SET = 2  # x (equal to y) has a parent outside the set
    PARENT = 3  # x → y; the set is empty


class Proof(NamedTuple):
    """The variable names and tables of a certificate. Each table has shape (column_count, length).

    Literal 2a is atom a, and literal 2a + 1 its negation. The lemmas, followed by the instances,
    are the *rows*. A count says how many consecutive entries of another table belong to an entry.
    """

    variables: tuple[str, ...]
    claim: Ints  # lower bound, cost (INFINITE_COST without a graph), cost unit
    edges: Ints  # is bidirected, x, y
    atoms: Ints  # kind, regime, x, y, set
    patterns: Ints  # size, degree, term count, instance count
    pattern_terms: Ints  # kind, regime, x, y, set, is negated, coefficient
    instances: Ints  # regime, base set, the variable for each node of the pattern
    lemmas: Ints  # literal count
    lemma_literals: Ints  # literal
    nodes: Ints  # in pre-order: branching atom or -1, reason count, multiplier count, fraction bits
    reasons: Ints  # row
    multipliers: Ints  # row, numerator


def split_table(table: Ints, counts: Ints) -> list[Ints]:
    """Return consecutive parts of `table` whose lengths are `counts`."""
    return np.split(table, np.cumsum(counts), axis=1)[:-1]


def write_proof(proof: Proof, path: Path) -> None:
    """Write `proof` atomically to `path`."""
    arrays = [np.array([table.shape[1] for table in proof[1:]]), *proof[1:]]
    content = b"".join(
        [
            f"{json.dumps(proof.variables)}\n".encode(),
            *(each.astype("<i8").tobytes() for each in arrays),
        ]
    )
    options: dict[int, int] = {zstd.CompressionParameter.checksum_flag: 1}
    write_atomically(path, SIGNATURE + zstd.compress(content, options=options))


def read_proof(path: Path) -> Proof:
    """Return the certificate in `path`. Raise `InputError` if it is damaged or too large."""
    with translate_read_errors(path, zstd.ZstdError), path.open("rb") as file:
        if file.read(len(SIGNATURE)) != SIGNATURE:
            raise InputError(
                f"{path} is not a certificate that this version can read: "
                f"its first line must be '{SIGNATURE.decode().strip()}'."
            )
        with zstd.open(file) as stream:
            names, content = stream.readline(_MAX_NAME_BYTES), stream.read(MAX_PROOF_BYTES + 1)
    check_byte_count(len(content), MAX_PROOF_BYTES, path)
    try:
        proof = _parse_content(names, content)
        _check_ranges(proof)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The certificate {path} is damaged: {error}.") from None
    return proof


def _parse_content(names: bytes, content: bytes) -> Proof:
    """Return the certificate with the JSON line `names` and the table lengths and tables
    `content`, or raise `ValueError`.
    """
    variables, values = json.loads(names), np.frombuffer(content, "<i8")
    if not (isinstance(variables, list) and all(isinstance(name, str) for name in variables)):
        raise ValueError("the variable names are not a list of strings")
    lengths, values = values[: len(_COLUMN_COUNTS)].tolist(), values[len(_COLUMN_COUNTS) :]
    shapes = list(zip(_COLUMN_COUNTS, lengths, strict=False))
    sizes = [column_count * length for column_count, length in shapes]
    if len(sizes) < len(_COLUMN_COUNTS) or min(sizes) < 0 or sum(sizes) != len(values):
        raise ValueError("the table lengths do not match the size of the file")
    tables = np.split(values, np.cumsum(sizes[:-1]))
    return Proof(tuple(variables), *map(np.reshape, tables, shapes, strict=True))


def _check_ranges(proof: Proof) -> None:
    """Raise `ValueError`, naming the table, unless each value of `proof` is in its range."""
    size, atom_count = len(proof.variables), proof.atoms.shape[1]
    row_count = proof.lemmas.shape[1] + proof.instances.shape[1]
    if not len(set(proof.variables)) == size <= MAX_VARIABLES or proof.claim.shape[1] != 1:
        raise ValueError(f"it needs one claim, and at most {MAX_VARIABLES} distinct variables")
    if (
        max(each.shape[1] for each in (proof.edges, proof.patterns, proof.lemmas, proof.nodes))
        > MAX_GRAPH_ELEMENTS
    ):
        raise ValueError(f"it has over {MAX_GRAPH_ELEMENTS:,} edges, patterns, lemmas or nodes")
    flag, node, mask, count = (0, 1), (0, size - 1), (0, 2**size - 1), (0, MAX_PROOF_BYTES)
    cost, kind, row = (0, INFINITE_COST), (0, max(AtomKind)), (0, row_count - 1)
    pattern_node, pattern_mask = (0, MAX_PATTERN_SIZE - 1), (0, 2**MAX_PATTERN_SIZE - 1)
    degree, coefficient = (0, MAX_COEFFICIENT * MAX_PATTERN_TERMS), (1, MAX_COEFFICIENT)
    ranges = {
        "claim": [cost, cost, (1, INFINITE_COST)],
        "edges": [flag, node, node],
        "atoms": [kind, mask, node, node, mask],
        "patterns": [(3, MAX_PATTERN_SIZE), degree, (1, MAX_PATTERN_TERMS), count],
        "pattern_terms": [kind, flag, pattern_node, pattern_node, pattern_mask, flag, coefficient],
        "instances": [mask, mask, *[node] * MAX_PATTERN_SIZE],
        "lemmas": [count],
        "lemma_literals": [(0, 2 * atom_count - 1)],
        "nodes": [(-1, atom_count - 1), count, count, (0, 30)],
        "reasons": [row],
        "multipliers": [row, (0, 2**62)],
    }
    for name, column_ranges in ranges.items():
        for column, (low, high) in zip(getattr(proof, name), column_ranges, strict=True):
            if ((column < low) | (column > high)).any():
                raise ValueError(f"the table '{name}' has a value outside {low} to {high}")
    counts = {
        "pattern_terms": proof.patterns[2],
        "instances": proof.patterns[3],
        "lemma_literals": proof.lemmas[0],
        "reasons": proof.nodes[1],
        "multipliers": proof.nodes[2],
    }
    for name, column in counts.items():
        if column.sum() != getattr(proof, name).shape[1]:
            raise ValueError(f"the counts for the table '{name}' do not sum to its length")
    pattern_sizes = np.repeat(proof.patterns[0], proof.patterns[2])
    if not (_are_atoms(proof.atoms, size) and _are_atoms(proof.pattern_terms, pattern_sizes)):
        raise ValueError("the variables of an atom do not fit its kind")


def _are_atoms(table: Ints, node_count: Ints | int) -> bool:
    """Return whether each entry of `table` starts with an atom on `node_count` nodes."""
    kind, _, x, y, mask = table[:5]
    fits_kind = np.choose(kind, [x < y, x == y, x == y, (x != y) & (mask == 0)])
    pair = 1 << x | 1 << y
    return bool((fits_kind & (mask & pair == 0) & ((mask | pair) >> node_count == 0)).all())
