"""`verify`: checking a certificate, without the search or numba."""

import math
from dataclasses import dataclass
from pathlib import Path

from causal_asp.api.arguments import VerifyArguments
from causal_asp.api.problem_setup import build_settings, get_knowledge_arguments, read_problem
from causal_asp.api.signatures import expose_arguments
from causal_asp.core.graph import Graph
from causal_asp.core.incumbent import INFINITE_COST
from causal_asp.core.options import select_options
from causal_asp.core.result_data import Status
from causal_asp.core.settings import SolverOptions
from causal_asp.core.statements import SCALE
from causal_asp.solver.certificate.checker import InvalidProofError, check_proof
from causal_asp.solver.certificate.proof_file import read_proof


@dataclass(frozen=True)
class Verification:
    """What a certificate proves about a problem. It is true in a condition if `is_valid`.

    Attributes
    ----------
    is_valid : bool
        Whether the certificate holds. If not, the attributes after `message` claim nothing.
    message : str
        A sentence that says what was verified, or why the certificate does not hold.
    status : Status
        Optimal or infeasible if that is proved; otherwise feasible with a graph, and unknown
        without one.
    lower_bound : float
        No graph costs less. It is infinite if the problem is infeasible.
    graph : Graph or None
        A graph that satisfies every hard constraint.
    cost : float or None
        The cost of `graph`.
    """

    is_valid: bool
    message: str
    status: Status = Status.UNKNOWN
    lower_bound: float = 0
    graph: Graph | None = None
    cost: float | None = None

    def __bool__(self) -> bool:
        return self.is_valid


@expose_arguments(VerifyArguments)
def verify(arguments: VerifyArguments) -> Verification:
    """Check that a certificate holds for a problem, in integers and independently of the search.

    A damaged file, or a rule that no certificate can cover, raises `InputError`.

    Parameters
    ----------
    proof : FilePath
        The certificate that `solve` or `learn` wrote, given their `proof` parameter.
    statements : Statements | FilePath
        Weighted conditional-independence statements, or the path of a statement file.

    Returns
    -------
    Verification
        Whether the certificate holds, and what it proves.
    """
    settings = build_settings(**select_options(SolverOptions, arguments))
    proof = read_proof(Path(arguments.proof))
    problem = read_problem(arguments.statements, get_knowledge_arguments(arguments), settings)
    try:
        graph = check_proof(proof, problem)
    except InvalidProofError as error:
        return Verification(False, f"The certificate does not hold for this problem: {error}.")
    if proof.claim[0, 0] == INFINITE_COST:
        message = "Verified: no graph satisfies the hard constraints."
        return Verification(True, message, Status.INFEASIBLE, math.inf)
    bound, cost = (value / SCALE for value in proof.claim[:2, 0].tolist())
    if graph and proof.claim[0, 0] == proof.claim[1, 0]:
        status, message = Status.OPTIMAL, f"Verified: the optimal cost is {cost:.3f}."
    else:
        status = Status.FEASIBLE if graph else Status.UNKNOWN
        message = f"Verified a bound, but no optimum: no graph costs less than {bound:.3f}"
        message += f", and one costs {cost:.3f}." if graph else "."
    return Verification(True, message, status, bound, graph, cost if graph else None)
