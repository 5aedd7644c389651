"""The reader of the JSON result, which docs/formats.md describes."""

from pathlib import Path
from typing import Any

lazy from pydantic import TypeAdapter, ValidationError
lazy from pydantic_core import from_json

from causal_asp.core.annotated_graph import AnnotatedGraph
from causal_asp.core.errors import InputError
from causal_asp.core.graph import Graph
from causal_asp.core.result_data import ResultData
from causal_asp.io.edge_list import ParsedEdge, build_graph
from causal_asp.io.text import read_text

FORMAT_VERSION = 1


def read_result_data(path: Path) -> ResultData:
    """Return the result stored in the JSON file `path`, ignoring unknown fields.

    Raise InputError if the format version, the type of a field or a variable name is invalid.
    """
    document = _parse_document(read_text(path), path)
    if document.get("format") != FORMAT_VERSION:
        raise InputError(
            f'{path} is not a result that this version reads: it lacks "format": {FORMAT_VERSION}.'
        )
    result = _validate_document(ResultData, document, path)
    pairs = [(feature.x, feature.y) for feature in result.features]
    if result.graph:
        pairs += result.graph.directed + result.graph.bidirected
    if unknown_names := {name for pair in pairs for name in pair} - set(result.variables):
        raise InputError(
            f'{path} names {min(unknown_names)!r}, which is not among its "variables".'
        )
    if self_loops := [x for x, y in pairs if x == y]:
        raise InputError(f"{path} joins {self_loops[0]!r} to itself.")
    if (result.graph is None) != (result.cost is None):
        raise InputError(f"{path} must have both a graph and a cost, or neither.")
    return result


def parse_graph(text: str, path: Path) -> AnnotatedGraph:
    """Return the graph in the JSON `text`, which is a result or an object with `variables`,
    `directed` and `bidirected`. `path` names the file in errors."""
    document = _parse_document(text, path)
    if document.get("graph", document) is None:
        raise InputError(f"{path} is a result with no graph.")
    graph = _validate_document(Graph, document.get("graph", document), path)
    edges = [ParsedEdge(x, "->", y, "field directed") for x, y in graph.directed]
    edges += [ParsedEdge(x, "<->", y, "field bidirected") for x, y in graph.bidirected]
    return build_graph(graph.variables, edges, path)


def _parse_document(text: str, path: Path) -> dict[str, Any]:
    """Return the JSON object in `text`, or raise an InputError that names `path`.

    The top-level `variables` are copied into `graph`, where the format omits them.
    """
    try:
        document = from_json(text)
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}.") from error
    if not isinstance(document, dict):
        raise InputError(f"{path} is not a result: it contains no JSON object.")
    if isinstance(document.get("graph"), dict):
        document["graph"].setdefault("variables", document.get("variables"))
    return document


def _validate_document[T](target_type: type[T], document: object, path: Path) -> T:
    """Return the parsed JSON `document` as an instance of the dataclass `target_type`.

    Raise an InputError that names `path` and the first invalid field.
    """
    try:
        return TypeAdapter(target_type).validate_python(document)
    except ValidationError as error:
        first_error = error.errors()[0]
        field_path = ".".join(map(str, first_error["loc"]))
        raise InputError(f"{path}, field {field_path}: {first_error['msg']}.") from error
