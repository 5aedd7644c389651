"""Simulate the health tables and their true graph. The data are synthetic."""

from pathlib import Path

import numpy as np
import pandas as pd

from causal_asp.core.graph import Graph
from causal_asp.report.exports.tetrad import format_tetrad_graph

# The mean, the noise scale, and the decimals of each column.
SCALES = {
    "workload": (40, 6, 1),
    "caffeine": (250, 60, 0),
    "stress": (50, 7, 1),
    "sleep": (7, 0.5, 2),
    "weight": (78, 8, 1),
    "blood_pressure": (125, 8, 0),
}
# Each confounded variable has two causes of its own, so the tests rule out either direct effect.
EFFECTS = {
    ("workload", "stress"): 0.8,
    ("workload", "weight"): 0.7,
    ("caffeine", "sleep"): -0.8,
    ("caffeine", "weight"): -0.6,
    ("stress", "sleep"): -0.5,
    ("sleep", "stress"): -0.5,
    ("stress", "blood_pressure"): 0.5,
    ("sleep", "blood_pressure"): -0.4,
}
CONFOUNDED = ("weight", "blood_pressure")  # by diet, which is not measured
INTERVENTION_SHIFTS = {"sleep": 1.0, "stress": -1.0}  # in units of the target's noise scale


def simulate_table(
    rng: np.random.Generator, row_count: int, target: str | None = None
) -> pd.DataFrame:
    """Return `row_count` rows drawn with `rng`, under an intervention on `target` if there is one.

    The noise is uniform with variance 1. Gaussian noise would leave most directions undetermined.
    """
    names = list(SCALES)
    effects = pd.DataFrame(0.0, names, names)
    for (cause, effect), strength in EFFECTS.items():
        effects.loc[cause, effect] = 0 if effect == target else strength
    noise = pd.DataFrame(rng.uniform(-1, 1, (row_count, len(names))) * 3**0.5, columns=names)
    diet = rng.uniform(-1, 1, (row_count, 1)) * 3**0.5
    noise[list(CONFOUNDED)] = 0.6 * noise[list(CONFOUNDED)] + 0.8 * diet
    if target:
        noise[target] += INTERVENTION_SHIFTS[target]
    values = noise.to_numpy() @ np.linalg.inv(np.eye(len(names)) - effects.to_numpy())
    scaled = zip(SCALES.items(), values.T, strict=True)
    return pd.DataFrame(
        {name: (mean + unit * z).round(decimals) for (name, (mean, unit, decimals)), z in scaled}
    )


def format_messy_csv(table: pd.DataFrame, rng: np.random.Generator) -> str:
    table.insert(0, "participant", [f"P{number:04}" for number in range(len(table))])
    table.loc[rng.random(len(table)) < 0.02, "caffeine"] = -99
    table.loc[rng.random(len(table)) < 0.02, "sleep"] = np.nan
    rows = table.assign(wave=1).to_csv(index=False, sep=";", decimal=",", float_format="%g")
    return f"Staff survey (simulated)\n\n{rows}"


if __name__ == "__main__":
    rng, directory = np.random.default_rng(0), Path(__file__).parent
    simulate_table(rng, 1000).to_csv(directory / "health.csv", index=False, float_format="%g")
    arms = {"control": None, "sleep_plan": "sleep", "relaxation": "stress"}
    trial = pd.concat(
        simulate_table(rng, 500, target).assign(arm=arm) for arm, target in arms.items()
    )
    trial.to_csv(directory / "health_trial.csv", index=False, float_format="%g")
    (directory / "health_messy.csv").write_text(format_messy_csv(simulate_table(rng, 600), rng))
    truth = Graph(tuple(SCALES), tuple(EFFECTS), (CONFOUNDED,))
    (directory / "health.graph.txt").write_text(format_tetrad_graph(truth))
