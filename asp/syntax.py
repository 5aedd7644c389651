"""Parsing logic programs, inspecting their syntax trees, and canonicalising statements."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

from clingo import Logger, SymbolType, ast
from clingo.ast import AST, ASTType

Signature = tuple[str, int]
STRING = r'"(?:[^"\\]|\\.)*"'
MAX_INTEGER = 2**31 - 1
# Comments, strings and names are matched only so that the digits in them are skipped.
_INTEGER = re.compile(
    rf"%\*.*?\*%|%[^\n]*|{STRING}|(0x[\da-fA-F]+|0o[0-7]+|0b[01]+|[1-9]\d*)|[\w']+", re.DOTALL
)
_WORD = re.compile(rf"{STRING}|[\w']+")
_BODY_TOKEN = re.compile(rf"{STRING}|[{{}}]|; ")
_STATEMENT = re.compile(r"(.*?)(?:^:~| :-) (.*)\.( \[[^\[\]]*\])?", re.DOTALL)
_COMPARISON = re.compile(r"(\w+) (=|!=|<=?|>=?) (\w+)")
_MIRRORED = str.maketrans("<>", "><")
_MAX_BODY_LITERALS = 8  # builtin rules have fewer; the worst case takes factorial time


class ProgramError(Exception):
    """An error in a logic program. The message starts with the file and line, if they are known."""


@contextmanager
def raise_logged_errors(messages: list[str]) -> Iterator[None]:
    """Raise `ProgramError` if clingo raises or logs a message within the block.

    `messages` is the list that clingo's logger appends to. Its first entry becomes the error text,
    because it is more specific than clingo's exception.
    """
    try:
        yield
    except RuntimeError as error:
        raise ProgramError((messages or [str(error)])[0].strip()) from error
    if messages:
        raise ProgramError(messages[0].strip())


def make_logger(messages: list[str]) -> Logger:
    """Return a clingo logger that appends each message to `messages`."""
    return lambda _, message: messages.append(message)


def parse_program(source: Path | str) -> list[AST]:
    """Return the statements of `source`: program text, or a file with those that it includes.

    Comments and `#program base` directives are dropped, and pools are expanded. Raises
    `ProgramError` for a syntax error, an integer that overflows, or a program part other than
    `base`.
    """
    statements: list[AST] = []
    messages: list[str] = []
    with raise_logged_errors(messages):
        if isinstance(source, Path):
            ast.parse_files([str(source)], statements.append, logger=make_logger(messages))
        else:
            ast.parse_string(source, statements.append, logger=make_logger(messages))
    for statement in statements:
        if statement.ast_type == ASTType.Program and statement.name != "base":
            raise ProgramError(
                f"{format_location(statement)}: "
                f"#program {statement.name} is not supported. Only the base program is grounded."
            )
    for name in dict.fromkeys(statement.location.begin.filename for statement in statements):
        text = str(source) if name == "<string>" else Path(name).read_text("utf-8", "replace")
        for token in _INTEGER.finditer(text):
            if token[1] and (value := int(token[1][:100], 0)) > MAX_INTEGER:
                line_number = text.count("\n", 0, token.start()) + 1
                check_integer(value, f"{name}:{line_number}", "an integer")
    ignored_types = ASTType.Comment, ASTType.Program
    return [
        part
        for statement in statements
        if statement.ast_type not in ignored_types
        for part in statement.unpool()
    ]


def check_integer(value: int, location: str, description: str) -> int:
    """Return `value`. If it overflows, raise a `ProgramError` with `location` and `description`."""
    if abs(value) > MAX_INTEGER:
        raise ProgramError(
            f"{location}: {description} is {value:,}, which overflows clingo's 32-bit integers "
            f"(at most {MAX_INTEGER:,}). Scale the numbers down."
        )
    return value


def format_location(node: AST) -> str:
    """Return the source location of `node` as "file:line"."""
    return f"{node.location.begin.filename}:{node.location.begin.line}"


def iter_descendants(node: AST, leaf_type: ASTType | None = None) -> Iterator[AST]:
    """Yield `node` and all nodes below it in pre-order, except those below a `leaf_type` node."""
    yield node
    for key in () if node.ast_type == leaf_type else node.child_keys:
        child = getattr(node, key)
        for part in [child] if isinstance(child, AST) else child or ():
            yield from iter_descendants(part, leaf_type)


def find_atoms(node: AST) -> list[AST]:
    """Return the atoms in `node` as function terms, with classical negation removed."""
    parts = iter_descendants(node, ASTType.SymbolicAtom)
    terms = (part.symbol for part in parts if part.ast_type == ASTType.SymbolicAtom)
    return [term if term.ast_type == ASTType.Function else term.argument for term in terms]


def find_tuples(statement: AST) -> list[AST]:
    """Return the tuple terms in `statement`."""
    has_tuples = re.search(r"\W\(|^\(", str(statement))  # much faster than a traversal
    return [*filter(is_tuple, iter_descendants(statement))] if has_tuples else []


def find_variables(text: str) -> set[str]:
    """Return the names of the ASP variables in the program `text`, except the anonymous one."""
    return {*_rename_variables(text, {})[1]}


def get_signature(atom: AST) -> Signature:
    """Return the (name, arity) of the function term `atom`."""
    return atom.name, len(atom.arguments)


@lru_cache(maxsize=4096)
def get_referenced_predicates(statement: AST) -> frozenset[Signature]:
    """Return the signatures of all predicates that occur anywhere in `statement`."""
    return frozenset(map(get_signature, find_atoms(statement)))


def get_derived_predicates(statement: AST) -> set[Signature]:
    """Return the signatures of the predicates that `statement` can make true: its non-negated head
    atoms, or the atom of an `#external`.
    """
    if statement.ast_type == ASTType.External:
        return {*get_referenced_predicates(statement.atom)}
    if statement.ast_type != ASTType.Rule:
        return set()
    heads = [statement.head]
    if statement.head.ast_type != ASTType.Literal:
        head_nodes = iter_descendants(statement.head)
        heads = [part.literal for part in head_nodes if part.ast_type == ASTType.ConditionalLiteral]
    return {
        signature
        for head in heads
        if head.sign == ast.Sign.NoSign
        for signature in get_referenced_predicates(head)
    }


def compute_closure(
    initial: Iterable[Signature],
    implications: Iterable[tuple[Iterable[Signature], Iterable[Signature]]],
) -> set[Signature]:
    """Return the smallest superset of `initial` that, for each (sources, targets) pair of
    `implications`, has all targets if it has any source. This takes linear time.
    """
    successors, closure, pending = defaultdict(list), set(), list(initial)
    for sources, targets in implications:
        remaining_targets = iter(targets)  # shared by the sources, so that it is read once
        for source in sources:
            successors[source].append(remaining_targets)
    while pending:
        closure.add(predicate := pending.pop())
        pending += (target for each in successors.pop(predicate, ()) for target in each)
    return closure


def is_constraint(statement: AST) -> bool:
    """Return whether `statement` is an integrity constraint."""
    return statement.ast_type == ASTType.Rule and str(statement.head) == "#false"


def get_string_value(term: AST) -> str | None:
    """Return the value of `term` if it is a string constant, and None otherwise."""
    if term.ast_type == ASTType.SymbolicTerm and term.symbol.type == SymbolType.String:
        return str(term.symbol.string)
    return None


def is_tuple(term: AST) -> bool:
    """Return whether `term` is a tuple, which clingo represents as a function without a name."""
    return bool(term.ast_type == ASTType.Function and not term.name)


def convert_to_rule(statement: AST, name: str) -> AST:
    """Convert `statement` to a normal rule for the predicate `name`.

    A weak constraint derives `name(Weight,Priority,Terms)`, and a `#show` derives `name(Term)`.
    """
    location = statement.location
    if statement.ast_type == ASTType.ShowSignature:
        terms = [ast.Variable(location, f"X{n}") for n in range(statement.arity)]
        atom = ast.Function(location, statement.name, terms, False)
        atom = (
            atom
            if statement.positive
            else ast.UnaryOperation(location, ast.UnaryOperator.Minus, atom)
        )
        return ast.Rule(
            location,
            _make_literal(ast.Function(location, name, [atom], False)),
            [_make_literal(atom)],
        )
    if statement.ast_type == ASTType.ShowTerm:
        terms = [statement.term]
    else:
        terms = [
            statement.weight,
            statement.priority,
            ast.Function(location, "", statement.terms, False),
        ]
    return ast.Rule(
        location, _make_literal(ast.Function(location, name, terms, False)), statement.body
    )


def _make_literal(atom: AST) -> AST:
    """Return the positive literal for the function term `atom`."""
    return ast.Literal(atom.location, ast.Sign.NoSign, ast.SymbolicAtom(atom))


def restrict_to_batch(rule: str, guards: Collection[str]) -> str:
    """Return the printed `rule` with each body atom `g(...)` whose predicate name is in `guards`
    replaced by `_new(_batch,g(...))`, so that it is grounded for one batch of atoms only.
    """
    head, body = split_statement(rule)
    literals = (f"_new(_batch,{x})" if x.partition("(")[0] in guards else x for x in body)
    return f"{head} :- {'; '.join(literals)}." if body else rule


def split_statement(statement: str) -> tuple[str, list[str]]:
    """Split `statement`, as clingo prints it, into its head and its list of body literals.

    The head of a weak constraint is its bracketed weight. A statement without a body is returned
    unchanged, with an empty list.
    """
    match = _STATEMENT.fullmatch(statement)
    if not match:
        return statement, []
    body, literals, depth, start = match[2], [], 0, 0
    for token in _BODY_TOKEN.finditer(body):
        depth += (token[0] == "{") - (token[0] == "}")
        if token[0] == "; " and not depth:
            literals.append(body[start : token.start()])
            start = token.end()
    return match[1] + (match[3] or ""), [*literals, body[start:]]


def canonicalise_statement(statement: str) -> str:
    """Return a canonical form of `statement`, given as clingo prints it.

    The form is the same for statements that differ only in variable names, the order of body
    literals and the direction of comparisons. A statement with more than `_MAX_BODY_LITERALS` body
    literals is returned unchanged. Working on text is many times faster than on the syntax tree.
    """
    head, body = split_statement(statement)
    if len(body) > _MAX_BODY_LITERALS:
        return statement
    head, names = _rename_variables(head, {})
    return "; ".join([head, *_canonicalise_body(body, names)])


def _canonicalise_body(body: list[str], names: dict[str, str]) -> list[str]:
    """Return the lexicographically smallest ordering of the literals `body`, with variables renamed
    in order of first occurrence. `names` holds the renamings made so far.
    """
    if not body:
        return []
    candidates = [
        (*_rename_variables(variant, names), index)
        for index, literal in enumerate(body)
        for variant in _get_literal_variants(literal)
    ]
    min_text = min(text for text, _, _ in candidates)
    return min(
        [min_text, *_canonicalise_body(body[:index] + body[index + 1 :], extended_names)]
        for text, extended_names, index in candidates
        if text == min_text
    )


def _get_literal_variants(literal: str) -> set[str]:
    """Return `literal` and, if it is a comparison, its mirrored form (`Y > X` for `X < Y`)."""
    match = _COMPARISON.fullmatch(literal)
    return {literal, f"{match[3]} {match[2].translate(_MIRRORED)} {match[1]}" if match else literal}


def _rename_variables(text: str, names: dict[str, str]) -> tuple[str, dict[str, str]]:
    """Rename the ASP variables in `text` to V0, V1, ... in order of first occurrence, continuing
    the mapping `names`. Return the new text and an extended copy of the mapping.
    """
    names = dict(names)

    def rename_word(word: re.Match[str]) -> str:
        is_variable = word[0].lstrip("_'")[:1].isupper()
        return names.setdefault(word[0], f"V{len(names)}") if is_variable else word[0]

    return _WORD.sub(rename_word, text), names
