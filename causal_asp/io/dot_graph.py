"""A reader for graphs in DOT, and in dagitty's syntax, which is DOT with more arrow types.

DOT libraries reject dagitty's arrows, so one small recursive-descent parser reads both.
"""

import html
import re
from itertools import product
from pathlib import Path
from typing import NoReturn

from causal_asp.core.annotated_graph import AnnotatedGraph
from causal_asp.core.errors import InputError
from causal_asp.io.edge_list import Attributes, ParsedEdge, build_annotated_graph
from causal_asp.io.limits import MAX_GRAPH_ELEMENTS, MAX_NESTING_DEPTH

_NAME = r'"(?:[^"\\]|\\(?s:.))*+"|-?(?:[\w.]|\b-\b|[^\x00-\x7f\s])++'
_SPACE = r"[\s;,]|//.*|#.*|/\*(?s:.*?)(?:\*/|\Z)"
# Ports and subgraph headers have no causal meaning, so they are skipped like whitespace.
_SKIPPED = rf"(?:{_SPACE}|:\s*(?:{_NAME})|(?i:subgraph)\b\s*(?:{_NAME})?\s*(?={{))*+"
_HEADER = rf"(?i:(?:strict\s+)?(?:(?:di)?graph|p?dag|mag|pag))\b\s*(?:{_NAME})?(?:{_SPACE})*+{{"
_ARROW = "<->|@->|<-@|@-@|@--|--@|->|<-|--"
_ARROW_BY_DIRECTION = {"forward": "->", "back": "<-", "both": "<->"}


def parse_graph(text: str, path: Path) -> AnnotatedGraph:
    """Return the graph in the DOT or dagitty source `text`. `path` names the file in errors."""
    parser = _Parser(text, path)
    return build_annotated_graph(parser.nodes, parser.edges, path, use_labels=parser.is_dot)


class _Parser:
    """Parses `text` on construction into `nodes`, with their attributes, and `edges`.

    `is_dot` is false for dagitty. In the methods, `defaults` maps "node" and "edge" to the default
    attributes in scope, and `depth` is the nesting level of braces.
    """

    def __init__(self, text: str, path: Path) -> None:
        self.nodes, self.edges = dict[str, Attributes](), list[ParsedEdge]()
        self._text, self._path = text, path
        self._offset, self._line_number, self._token_count = 0, 1, 0
        self._consume_token("")  # skips leading whitespace and comments
        header = self._consume_token(_HEADER)
        if not header and not re.search(_ARROW, text):  # dagitty needs no `dag { }`
            self._raise_syntax_error(
                "a graph of dagitty, Tetrad or bnlearn, or in DOT, GML or JSON"
            )
        self.is_dot = bool(re.match("(?i)strict|digraph|graph", header or ""))
        self._parse_block({}, 1, "}" if header else r"\Z")
        if self._offset < len(text):
            self._raise_syntax_error("the end of the file")

    def _parse_block(
        self, defaults: dict[str, Attributes], depth: int, end_pattern: str = "}"
    ) -> list[str]:
        """Parse DOT statements up to and including `end_pattern`, and return the nodes in them.

        `defaults` are the node and edge attributes in scope, and `depth` the nesting level.
        """
        if depth > MAX_NESTING_DEPTH:
            raise InputError(
                f"{self._path} exceeds the limit of {MAX_NESTING_DEPTH} levels of nesting."
            )
        nodes: list[str] = []
        while self._consume_token(end_pattern) is None:
            if keyword := self._consume_token(r"(?i:graph|node|edge)(?=\s*\[)"):
                kind = keyword.lower()
                defaults = defaults | {kind: defaults.get(kind, {}) | self._parse_attributes()}
            elif self._consume_token(rf"(?:{_NAME})\s*="):  # a graph attribute, which is ignored
                self._parse_name()
            else:
                nodes += self._parse_statement(defaults, depth)
        return nodes

    def _parse_statement(self, defaults: dict[str, Attributes], depth: int) -> list[str]:
        """Parse a node statement, or an edge chain such as `A -> {B C} <- D`, and return its nodes.

        Its nodes and edges are recorded with their attributes, which override `defaults`. `depth`
        is the nesting level.
        """
        operands, arrows = [self._parse_operand(defaults, depth)], []
        location = f"line {self._line_number}"
        while arrow := self._consume_token(_ARROW):
            arrows.append(arrow)
            operands.append(self._parse_operand(defaults, depth))
        attributes = self._parse_attributes()
        if not arrows:
            for node in operands[0]:
                self.nodes[node] |= attributes
        attributes = defaults.get("edge", {}) | attributes
        if "invis" not in attributes.get("style", ""):  # invisible edges only affect the layout
            for sources, operator, targets in zip(operands, arrows, operands[1:], strict=False):
                self._check_element_count(len(self.edges) + len(sources) * len(targets))
                resolved = _resolve_arrow(operator, attributes)
                self.edges += [
                    ParsedEdge(x, resolved, y, location) for x, y in product(sources, targets)
                ]
        return [node for operand in operands for node in operand]

    def _parse_operand(self, defaults: dict[str, Attributes], depth: int) -> list[str]:
        """Parse one node name, or a block in braces below level `depth`, and return its nodes.

        A new node gets the node attributes in `defaults`.
        """
        if self._consume_token("{"):
            return self._parse_block(defaults, depth + 1)
        self.nodes.setdefault(node := self._parse_name(), dict(defaults.get("node", {})))
        return [node]

    def _parse_attributes(self) -> Attributes:
        """Parse any number of `[key=value, ...]` lists, and return their entries.

        A key with no value, such as dagitty's `latent`, maps to "".
        """
        attributes = {}
        while self._consume_token(r"\["):
            while not self._consume_token("]"):
                key = self._parse_name()
                attributes[key] = (
                    html.unescape(self._parse_name(key)) if self._consume_token("=") else ""
                )
        return attributes

    def _parse_name(self, attribute: str = "") -> str:
        """Parse an identifier or a quoted string, and return it without quotes and escapes.

        `attribute` is the key whose value it is, if any.
        """
        token = self._consume_token(_NAME) or self._raise_syntax_error("a name")
        self._token_count += 1
        self._check_element_count(self._token_count)
        if self.is_dot and attribute == "label":  # \n, \l and \r end a line of the label
            token = re.sub(r'(\\\\)|\\[nlr]("$)?', lambda match: match[1] or match[2] or " ", token)
        escape = r'\\(["\\])' if self.is_dot else r'\\(")'
        return re.sub(escape, r"\1", token.removeprefix('"').removesuffix('"'))

    def _consume_token(self, pattern: str) -> str | None:
        """Return the text that the regular expression `pattern` matches at the current offset, or
        None. On a match, advance past it and past any whitespace and comments that follow."""
        if match := re.compile(f"({pattern}){_SKIPPED}").match(self._text, self._offset):
            self._offset, self._line_number = match.end(), self._line_number + match[0].count("\n")
        return match[1] if match else None

    def _check_element_count(self, count: int) -> None:
        """Raise InputError if `count`, a number of tokens or edges, exceeds the limit."""
        if count > MAX_GRAPH_ELEMENTS:
            raise InputError(
                f"{self._path} exceeds the limit of {MAX_GRAPH_ELEMENTS:,} tokens or edges."
            )

    def _raise_syntax_error(self, expected: str) -> NoReturn:
        """Raise an InputError with the current line, what was `expected` and the next token."""
        next_tokens = self._text[self._offset : self._offset + 40].split()
        actual = repr(next_tokens[0]) if next_tokens else "the end of the file"
        raise InputError(
            f"{self._path}, line {self._line_number}: expected {expected}, not {actual}."
        )


def _resolve_arrow(arrow: str, attributes: Attributes) -> str:
    """Return the arrow, in dagitty's notation, that the edge operator `arrow` denotes under the
    DOT `attributes` dir, arrowtail and arrowhead. The shape `odot` is a PAG's circle mark."""
    direction = attributes.get("dir")
    if arrow not in ("->", "--") or (arrow == "--" and not direction):
        return arrow
    ends = _ARROW_BY_DIRECTION.get(direction or "forward", "-")
    tail = attributes.get("arrowtail", "normal") if "<" in ends else "none"
    head = attributes.get("arrowhead", "normal") if ">" in ends else "none"
    marks = {"none": "", "odot": "@"}
    return f"{marks.get(tail, '<')}-{marks.get(head, '>')}"
