"""`run_tests`: the weighted conditional-independence statements of a table.

>>> from causal_asp import simulate
>>> len(run_tests(simulate(4).data))
24
"""

from dataclasses import replace

from asp.deadline import Deadline
from causal_asp.api.arguments import RunTestsArguments
from causal_asp.api.conversion import convert_networkx
from causal_asp.api.signatures import expose_arguments
from causal_asp.core.data_options import DataOptions
from causal_asp.core.options import select_options
from causal_asp.core.settings import Separation, parse_choice
from causal_asp.core.statements import Statements
from causal_asp.stats.independence.plan import CITestPlan


@expose_arguments(RunTestsArguments)
def run_tests(arguments: RunTestsArguments) -> Statements:
    """Run conditional-independence tests on a table, with no time limit.

    Parameters
    ----------
    table : Sources | GraphArgument
        The data: a path, a DataFrame or an array, or a list or mapping of those with one per
        experiment. With a `Graph` or a networkx graph, its separations replace the tests.

    Returns
    -------
    Statements
        The weighted statements, which are the input of `solve`. Their `notes` list each
        automatic action on the table.
    """
    unlimited, notes = Deadline(), list[str]()
    report = arguments.note or (lambda _: None)

    def record_note(text: str) -> None:
        notes.append(text)
        report(text)

    separation = parse_choice(Separation, arguments.separation or Separation.D, "separation")
    options = DataOptions(**select_options(DataOptions, arguments))
    plan = CITestPlan.from_source(
        convert_networkx(arguments.table), options, separation, unlimited, record_note
    )
    report(plan.describe_size())
    if plan.dataset.knowledge:
        record_note("Statements omit context and time order. Give `solve` those as --knowledge.")
    weighted = plan.compute_weights(unlimited, unlimited)
    plan.report_omitted_tests(weighted, record_note)
    return replace(weighted.statements, notes=tuple(notes))
