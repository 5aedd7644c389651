"""Helpers that draw tables and prepare them."""

import numpy as np
import pandas as pd

from asp.deadline import Deadline
from causal_asp.core.data_options import DataOptions
from causal_asp.stats.preprocessing.preparation import prepare_dataset


def draw_normal(row_count, names="abc", seed=0):
    values = np.random.default_rng(seed).standard_normal((row_count, len(names)))
    return pd.DataFrame(values, columns=list(names))


def prepare_table(table, requirements=None, **options):
    return prepare_dataset(table, DataOptions(**options), Deadline(), lambda _: None, requirements)


def prepare_sample(table, **options):
    return prepare_table(table, **options).samples[0]
