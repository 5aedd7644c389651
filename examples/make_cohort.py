"""Simulate the cohort of docs/guide.md. The data are synthetic.

An hour of exercise a week lowers blood pressure by 1.5 mmHg: 1.0 directly, and 0.5 through BMI.
"""

from pathlib import Path

import numpy as np
import pandas as pd

ROW_COUNT = 2000

if __name__ == "__main__":
    rng = np.random.default_rng(0)
    diet = rng.normal(0, 1, ROW_COUNT)  # a latent confounder
    age = rng.normal(55, 10, ROW_COUNT)
    park_km = rng.normal(4, 1, ROW_COUNT)
    exercise = 15 - 0.1 * age - 0.7 * park_km + rng.normal(0, 1.3, ROW_COUNT)
    bmi = 30 - 0.5 * exercise + 1.2 * diet + rng.normal(0, 2, ROW_COUNT)
    pressure = 90 + 0.4 * age - exercise + bmi + 3 * diet + rng.normal(0, 7, ROW_COUNT)
    visits = 0.06 * pressure - 0.3 * exercise + rng.normal(0, 1, ROW_COUNT)
    columns = {"age": age, "park_km": park_km, "exercise": exercise, "bmi": bmi}
    table = pd.DataFrame(columns | {"pressure": pressure, "gp_hours": visits})
    table.round(1).to_csv(Path(__file__).with_name("cohort.csv"), index=False)
