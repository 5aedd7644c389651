"""`Result` and `load`. The writers are imported lazily, since some are slow to import."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

lazy import networkx as nx
lazy import pandas as pd

from causal_asp.core.options import FilePath
from causal_asp.core.result_data import ResultData
from causal_asp.io.file_access import check_writable, write_atomically
lazy from causal_asp.core.diagram import Diagram, build_diagram
lazy from causal_asp.io import result_json_writer
lazy from causal_asp.io.result_json import read_result_data
lazy from causal_asp.report import terminal
lazy from causal_asp.report.exports.graph_objects import to_causal_learn, to_networkx
lazy from causal_asp.report.exports.pair_table import build_pair_table
lazy from causal_asp.report.exports.renderers import get_renderer
lazy from causal_asp.report.html import render_notebook_html


@dataclass(frozen=True)
class Result(ResultData):
    """The immutable result of `learn` or `solve`. `print` shows it as a report."""

    inputs: tuple[Path, ...] = field(default=(), repr=False, compare=False)  # `save` refuses these

    def one_graph(self) -> Result:
        """Return a copy without verdicts, so that every output shows `graph` itself."""
        return replace(self, features=(), basis=None, bootstrap=None)

    def diagram(self) -> Diagram:
        """Return the graph that outputs show: the summary graph, or `graph` if no verdicts."""
        return build_diagram(self)

    def save(self, path: FilePath) -> None:
        """Write the result to `path` in the format of its suffix, such as .json, .svg or .html."""
        check_writable([path], self.inputs)
        content = get_renderer(Path(path))(self)
        write_atomically(Path(path), content.encode() if isinstance(content, str) else content)

    def to_json(self) -> str:
        """Return the result as a JSON document, which `load` can read from a file."""
        return result_json_writer.render_json(self).rstrip()

    def to_frame(self) -> pd.DataFrame:
        """Return a DataFrame with one row for each pair of variables."""
        return build_pair_table(self)

    def to_networkx(self) -> "nx.MultiDiGraph[str]":  # noqa: UP037 (not generic at run time)
        """Return the diagram, with its endpoint marks and probabilities as edge attributes."""
        return to_networkx(self.diagram(), self.shown)

    def to_causal_learn(self) -> Any:
        """Return the diagram's solid links as a causal-learn `GeneralGraph`."""
        return to_causal_learn(self.diagram())

    def __str__(self) -> str:
        return terminal.render_text(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_html_(self) -> str:
        return render_notebook_html(self)


def load(path: FilePath) -> Result:
    """Read a saved result.

    Parameters
    ----------
    path : FilePath
        A JSON file that `Result.save` or the command line wrote.

    Returns
    -------
    Result
        The result as it was saved.
    """
    return Result(**vars(read_result_data(Path(path))))
