"""The commands that read a saved result."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument

from causal_asp.cli.flags import JSON_FLAG, OUTPUT_FLAGS, create_flag, with_options
from causal_asp.cli.output import write_outputs
lazy from causal_asp.api.result import load
lazy from causal_asp.stats.validation import evaluation

ResultFile = Annotated[Path, Argument(help="A result saved as JSON.")]


@with_options(
    *OUTPUT_FLAGS,
    create_flag("one_graph", bool, "", "Show one best graph, not the summary graph.", False),
)
def show(result: ResultFile, *, one_graph: bool, **options: Any) -> None:
    """Print a saved result again, or write it in other formats."""
    loaded = load(result)
    write_outputs(loaded.one_graph() if one_graph else loaded, **options)


@with_options(create_flag("truth", Path, "GRAPH", "The true graph.", ...), JSON_FLAG)
def evaluate(result: ResultFile, *, truth: Path, as_json: bool) -> None:
    """Measure a saved result's accuracy against a known graph."""
    accuracy = evaluation.evaluate(result, truth)
    print(json.dumps(accuracy.to_dict(), indent=2) if as_json else accuracy)
