import gzip

import numpy as np
import pandas as pd
import pytest

from causal_asp import run_tests
from causal_asp.core.errors import InputError
from tests.tables import (
    compute_signed_weights,
    make_categorical_table,
    make_gaussian_table,
    make_mixed_table,
)

TABLE = make_mixed_table(60).rename(columns={"X2": "größe", "X3": "blood pressure"})
CLEAN = TABLE.to_csv(index=False)
LINES = CLEAN.splitlines()
VARIANTS = {
    "tabs": TABLE.to_csv(index=False, sep="\t").encode(),
    "spaces": TABLE.to_csv(index=False, sep=" ").encode(),
    "spaces and decimal commas": TABLE.to_csv(index=False, sep=" ", decimal=",").encode(),
    "decimal commas": TABLE.to_csv(index=False, sep=";", decimal=",").encode(),
    "quoted decimal commas": TABLE.to_csv(index=False, decimal=",").encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "Windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "title": f"Study one, two\n\n{CLEAN}".encode(),
    "padded title": f"Study,,,\n,,,\n{CLEAN}".encode(),
    "empty rows": "\n".join([*LINES[:5], "", ",,,", " ", *LINES[5:], ""]).encode(),
    "trailing separators": CLEAN.replace("\n", ",\n").encode(),
    "pandas index": TABLE.to_csv().encode(),
    "R row labels": TABLE.to_csv(index_label=False).encode(),
    "letter case": CLEAN.replace("\na,", "\nA ,", 3).encode(),
}


@pytest.fixture(scope="module")
def clean_weights():
    return compute_signed_weights(TABLE)


@pytest.mark.parametrize("variant", VARIANTS)
def test_file_variants_give_the_same_weights(tmp_path, variant, clean_weights):
    (path := tmp_path / "table.csv").write_bytes(VARIANTS[variant])
    assert compute_signed_weights(path) == clean_weights


def test_excel_parquet_and_gzip(tmp_path, clean_weights):
    TABLE.to_excel(tmp_path / "t.xlsx", index=False, startrow=2)
    TABLE.to_parquet(tmp_path / "t.parquet")
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert [compute_signed_weights(path) for path in tmp_path.iterdir()] == [clean_weights] * 3


@pytest.mark.parametrize("name", ["Δx", "IL-1β", "体重", "CO₂ µg/m³", 'a|b "c" & d', "=1+1"])
def test_column_names_are_preserved(tmp_path, name):
    make_gaussian_table().rename(columns={"X1": name}).to_csv(tmp_path / "t.csv", index=False)
    assert run_tests(tmp_path / "t.csv").variables[0] == name


def test_arrays_and_files_without_a_header_get_names(tmp_path):
    make_gaussian_table().to_csv(tmp_path / "t.csv", index=False, header=False)
    assert (
        compute_signed_weights(tmp_path / "t.csv")
        == compute_signed_weights(make_gaussian_table().to_numpy())
        == compute_signed_weights(make_gaussian_table())
    )
    make_mixed_table().to_csv(tmp_path / "t.csv", index=False, header=False)
    assert compute_signed_weights(tmp_path / "t.csv") == compute_signed_weights(make_mixed_table())


def test_thousands_separator_is_inferred_or_ambiguous(tmp_path):
    table = make_gaussian_table().assign(X1=lambda t: (t.X1 * 200 + 1000).round())
    formatted = table.assign(X1=table.X1.map("{:,.0f}".format))
    formatted.to_csv(tmp_path / "t.csv", index=False)
    assert compute_signed_weights(tmp_path / "t.csv") == compute_signed_weights(table)
    with pytest.raises(InputError, match="decimals or thousands"):
        run_tests(pd.DataFrame({"a": formatted.X1, "b": np.arange(200) % 7}))


def test_covariance_matrix_gives_the_weights_of_its_rows(tmp_path):
    table = make_gaussian_table()
    triangle = [" ".join(map(str, row[: n + 1])) for n, row in enumerate(table.cov().to_numpy())]
    (tmp_path / "t.txt").write_text("\n".join(["/covariance", "200", "X1 X2 X3 X4", *triangle]))
    table.corr().to_csv(tmp_path / "t.csv")
    expected = pytest.approx(compute_signed_weights(table, test="bic"), abs=0.0011)
    assert compute_signed_weights(tmp_path / "t.txt") == expected
    assert compute_signed_weights(tmp_path / "t.csv", sample_size=200) == expected
    with pytest.raises(InputError, match="--sample-size"):
        run_tests(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "", "is empty"),
        ("t.csv", "a,b\n", "no rows"),
        ("t.csv", "a,a\n1,2\n3,4\n", "2 columns named 'a'"),
        ("t.csv", "a,b\n1,2\n\n3\n5,6\n", "line 4: expected 2 cells.*found 1"),
        ("t.csv", "a,b\n1,2\n3,4,5\n5,6\n6,7\n8,9\n", "line 3: expected 2 cells.*found 3"),
        ("t.csv", "a,b\n1,2\n\n3,4x\n5,6\n", "line 4: '4x' in column 'b' is not a number"),
        ("t.csv", "a,b\n1,2\n3,inf\n5,6\n", "line 3: 'inf' in column 'b' is not a number"),
        ("t.csv", "a,b\n1.5,2,5\n3.5,4,5\n", "one cell too few"),
        ("t.csv", "x,y,given,relation,weight\na,b,,dependent,1\n", "causal-asp solve"),
        ("t.csv", "\0\1\2", "not text"),
        ("t.csv", "a:b\n1:2\n3:4\n", "only one column.*--delimiter"),
        ("t.zip", "PK", r"archive format \(\.zip\) is not supported"),
        ("t.feather", "ARROW1", "Feather format"),
        ("t.npy", "NUMPY", "NumPy format"),
        ("t.xpt", "HEADER", "SAS format"),
        ("t.csv.gz", "plain", "Cannot read"),
        ("t.xlsx", "plain", "Cannot read"),
        ("t.parquet", "plain", "Cannot read"),
        ("t.txt", "50\na b c\n1\n.9 1\n-.9 .9 1\n", "not positive definite"),
    ],
)
def test_invalid_file_error_names_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        run_tests(tmp_path / name)


@pytest.mark.parametrize(
    ("alias", "name"), [("fisherz", "fisher-z"), ("gsq", "g2"), ("chisq", "pearson")]
)
def test_causal_learn_test_names_are_accepted(alias, name):
    assert compute_signed_weights(make_categorical_table(3), test=alias) == compute_signed_weights(
        make_categorical_table(3), test=name
    )
