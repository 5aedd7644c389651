"""Irregular tables yield the values of the clean table, or an error that names the cause."""

import datetime
import shlex

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from asp.deadline import Deadline
from causal_asp import InputError, run_tests
from causal_asp.core.data_options import DataOptions
from causal_asp.core.errors import Ambiguities
from causal_asp.io.tables.cells import parse_cells
from causal_asp.io.tables.sources import read_tables

RNG = np.random.default_rng(0)
ROW_COUNT = 40
CONTINUOUS = pd.DataFrame(
    RNG.normal(50, 9, (ROW_COUNT, 3)).round(2), columns=["age", "dose", "pain"]
)
ORDINAL = pd.DataFrame(RNG.integers(1, 6, (ROW_COUNT, 3)), columns=["q1", "q2", "q3"])
NOMINAL = pd.DataFrame(
    RNG.choice(["no", "yes"], (ROW_COUNT, 3)), columns=["smoke", "drink", "cough"]
)
MIXED = pd.concat([ORDINAL.q1, CONTINUOUS.dose, NOMINAL], axis="columns")
NAMED = CONTINUOUS.assign(name=[f"p{n}" for n in range(ROW_COUNT)])[["name", *CONTINUOUS]]


@pytest.fixture
def read_table(tmp_path):
    def parse_table(source, types=(), **options):
        if isinstance(source, str | bytes):
            content = source.encode() if isinstance(source, str) else source
            (source := tmp_path / "t.csv").write_bytes(content)
        notes, options, ambiguities = [], DataOptions(**options), Ambiguities()
        tables = read_tables(source, options, notes.append)
        names = [name for name in tables[0].frame if not name.startswith("Unnamed")]
        [table] = parse_cells(
            tables, names, dict(types), options, Deadline(), notes.append, ambiguities
        )
        ambiguities.raise_if_any()
        return table.frame.reset_index(drop=True), " ".join(notes)

    return parse_table


def assert_equal_frames(frame, expected):
    pd.testing.assert_frame_equal(frame, expected, check_dtype=False, check_column_type=False)


def format_csv(table, **options):
    return table.to_csv(index=False, **options)


def format_row(*cells):
    return ",".join(map(str, cells))


def insert_lines(table, index, *lines):
    rows = format_csv(table).splitlines()
    return "\n".join([*rows[:index], *lines, *rows[index:], ""])


@pytest.mark.parametrize("table", [CONTINUOUS, ORDINAL, NOMINAL, MIXED])
@pytest.mark.parametrize("labels", [None, range(ROW_COUNT), NAMED.name.to_list()])
@pytest.mark.parametrize("missing_indices", [[], [0], [-1], [0, 1]])
def test_missing_cells_and_row_labels_do_not_shift_the_header(
    read_table, table, labels, missing_indices
):
    table = table.copy()
    table.iloc[0, missing_indices] = None
    frame, notes = read_table(
        format_csv(table) if labels is None else table.set_axis(labels).to_csv()
    )
    assert_equal_frames(frame, table.astype(frame.dtypes))
    assert not notes


@pytest.mark.parametrize("table", [CONTINUOUS, ORDINAL * 7, NOMINAL, MIXED])
def test_headerless_table_keeps_every_row(read_table, table):
    frame, notes = read_table(format_csv(table, header=False))
    assert_equal_frames(
        frame, table.set_axis([f"X{n + 1}" for n in range(table.shape[1])], axis="columns")
    )
    assert "--header 1" in notes


@pytest.mark.parametrize("names", ["2018 2019 2020", "0 1 2", "400 450 560"])
def test_numeric_header(read_table, names):
    text = format_csv(CONTINUOUS, header=names.split())
    frame, notes = read_table(text)
    assert_equal_frames(frame, CONTINUOUS.set_axis(names.split(), axis="columns"))
    assert "--header 0" in notes
    assert len(read_table(text, header=0)[0]) == ROW_COUNT + 1


def test_text_above_tab_delimited_rows_is_a_title_or_the_only_header(read_table):
    assert_equal_frames(
        read_table("My own study\n" + format_csv(CONTINUOUS, sep="\t"))[0], CONTINUOUS
    )
    assert_equal_frames(
        read_table("age dose pain\n" + format_csv(CONTINUOUS, sep="\t", header=False))[0],
        CONTINUOUS,
    )


def test_header_option_selects_the_line(read_table):
    assert_equal_frames(
        read_table(insert_lines(CONTINUOUS, 0, "one,two,three"), header=2)[0], CONTINUOUS
    )


@pytest.mark.parametrize(
    ("table", "index", "lines", "expected_note"),
    [
        (CONTINUOUS, 1, ["years,mg,"], "header lines: 2."),
        (MIXED, 1, ["How?,Dose?,Do you smoke?,,And cough?", "{1},{2},{3},{4},{5}"], "lines: 2, 3."),
        (CONTINUOUS, 20, ["age,dose,pain"], "line 21 (repeated header)"),
        (NAMED, 41, [format_row("Total", *CONTINUOUS.sum())], "line 42 ('Total')"),
        (
            NAMED,
            41,
            [
                ",,,",
                format_row("Mean", *CONTINUOUS.mean().round(1)),
                format_row("SD", *CONTINUOUS.std()),
            ],
            "line 44 ('SD')",
        ),
        (CONTINUOUS, 41, [format_row("Average", *CONTINUOUS.mean()[1:])], "line 42 ('Average')"),
        (CONTINUOUS, 41, [format_row(*CONTINUOUS.sum())], "line 42 (sum of"),
        (NAMED, 1, [format_row("World", *CONTINUOUS.sum())], "line 2 (sum of"),
        (NAMED, 11, [format_row("North total", *CONTINUOUS[:10].sum())], "line 12"),
        (CONTINUOUS, 41, ["Source: our survey,,"], "line 42 (footnote)"),
        (CONTINUOUS, 41, ["", "Source: our survey"], "t.csv: 43."),
    ],
)
def test_summary_rows_are_skipped_and_reported(read_table, table, index, lines, expected_note):
    frame, notes = read_table(insert_lines(table, index, *lines))
    assert_equal_frames(frame, table)
    assert expected_note in notes


def test_last_row_with_only_a_date_is_not_a_footnote(read_table):
    table = CONTINUOUS.assign(day=pd.date_range("2024-01-01 12:00", periods=ROW_COUNT))
    assert not read_table(insert_lines(table, 41, ",,,2025-01-01 12:00:00"))[1]


def test_category_total_and_name_max_are_kept(read_table):
    table = CONTINUOUS.assign(surgery=["partial", "total"] * 20)[["surgery", *CONTINUOUS]]
    assert_equal_frames(read_table(format_csv(table))[0], table)
    assert len(read_table(insert_lines(NAMED, 41, "Max,50,50,50"))[0]) == ROW_COUNT + 1


def test_total_that_does_not_match_is_ambiguous(read_table):
    text = insert_lines(NAMED, 41, "Total,1,2,3")
    with pytest.raises(InputError, match=r"(?s)line 42 is labelled 'Total'.*--keep-outliers"):
        read_table(text)
    assert len(read_table(text, keep_outliers=True)[0]) == ROW_COUNT + 1


@pytest.mark.parametrize(
    ("table", "sentinel"), [(ORDINAL, -99), (CONTINUOUS, -999), (NOMINAL, "-99")]
)
def test_only_negative_value_is_missing_and_reported(read_table, table, sentinel):
    modified = table.copy()
    modified.iloc[3:6, 0] = sentinel
    frame, notes = read_table(format_csv(modified))
    assert frame.iloc[:, 0].isna().sum() == 3
    assert f"Treated {sentinel} as a missing value" in notes
    assert read_table(format_csv(modified), keep_codes=True)[0].notna().all(axis=None)


@pytest.mark.parametrize("seed", range(3))
def test_clean_columns_are_unchanged(read_table, seed):
    rng, row_count = np.random.default_rng(seed), 600
    table = pd.DataFrame(
        {
            "price": rng.choice([19, 29, 99], row_count),
            "harvest": np.where(rng.random(row_count) < 0.04, 0, rng.normal(8, 1, row_count)),
            "change": rng.choice([-1, 0, 1, 2, 3], row_count, p=[0.02, 0.45, 0.33, 0.15, 0.05]),
            "cylinders": rng.choice([3, 4, 5, 6, 8], row_count),
            "percent": rng.choice(range(-5, 100, 5), row_count),
            "decision": rng.choice(["granted", "withdrawn", "refused"], row_count),
        }
        | {f"count{k}": rng.negative_binomial(1, 1 / (1 + k), row_count) for k in range(1, 30)}
    )
    frame, notes = read_table(format_csv(table))
    assert_equal_frames(frame, table)
    assert not notes


def test_values_that_resemble_sentinels_are_kept(read_table):
    rng, rows = np.random.default_rng(1), 400
    table = pd.DataFrame({"age": np.arange(rows) % 40 + 60, "change": np.arange(rows) - 99})
    table = table.assign(sign=rng.choice([-1, 1], rows), mood=rng.choice([-2, -1, 1, 2], rows))
    table = table.assign(shift=rng.integers(-1, 4, rows), cylinders=rng.choice([4, 6, 8], rows))
    table = table.assign(degrees=rng.normal(8, 4, rows).round().clip(-6))
    table = table.assign(setting=rng.choice([-5, 10, 20, 30, 40], rows))
    counts = {f"n{k}": rng.poisson(rng.gamma(3, 0.2 + k / 50, rows)) for k in range(30)}
    assert_equal_frames(read_table(table := table.assign(**counts))[0], table)


@pytest.mark.parametrize(
    ("scale", "sentinels"),
    [
        (range(1, 6), [8]),
        (range(1, 6), [-1]),
        ([0, 1], [9]),
        ([1, 2], [7, 9]),
        (range(18, 90), [-1]),
        (range(18, 66), [99]),
        (range(1, 6), [-9]),
        (range(1, 6), [99]),
        (range(18, 98), [999]),
        (np.linspace(-3, 3, 50), [-999]),
        (range(1, 6), [-5, -3, -2, -1]),
        (range(1, 5), [6, 7, 8, 9]),
        (range(1, 6), [95, 96, 9997]),
        ([0, *range(500, 9000, 50)], [-9]),
        (range(500, 9000, 50), [9999999]),
    ],
)
def test_isolated_sentinels_are_ambiguous(read_table, scale, sentinels):
    table = pd.DataFrame({"q": np.resize(scale, 300), "x": np.arange(300) / 7})
    table.loc[10:15, "q"] = np.resize(sentinels, 6)
    missing = f"q={','.join(map(str, sentinels))}"
    with pytest.raises(InputError, match=rf"(?s)--missing {missing} .*keep_codes=True"):
        read_table(table)
    assert_equal_frames(
        read_table(table, missing=missing)[0], table.assign(q=table.q.mask(table.q.isin(sentinels)))
    )
    assert_equal_frames(read_table(table, keep_codes=True)[0], table)


def test_one_error_lists_all_ambiguous_columns(read_table):
    table = pd.DataFrame({"region": np.resize(["NA", "EU", "APAC"], 60)})
    table["q 1"] = table["q2"] = np.resize([1, 2, 3, 8], 60)
    table["dose"] = ["<0.1", *np.arange(59) / 4]
    table["income"] = [-99, *range(100, 159)]
    with pytest.raises(InputError) as error:
        read_table(format_csv(table))
    options = [
        shlex.split(line.split(": ")[1])[:2]
        for line in str(error.value).splitlines()[1:]
        if line.startswith(" ")
    ]
    for value in ("region=NA", "region=", "q 1,q2=8", "q 1,q2=", "dose=<0.1"):
        assert ["--missing", value] in options
    frame, _ = read_table(format_csv(table), missing=["region=", "q 1,q2=8", "dose=<0.1"])
    assert frame.isna().sum().to_list() == [0, 15, 15, 1, 1]


@pytest.mark.parametrize("levels", [["male", "female"], ["M", "F"], ["YES", "NO"]])
def test_na_among_ordinary_categories_is_missing(read_table, levels):
    frame, _ = read_table(
        format_csv(CONTINUOUS.assign(group=np.resize([*levels, *levels, "NA"], ROW_COUNT)))
    )
    assert frame.group.isna().sum() == 8


def test_null_and_none_among_categories_are_never_silently_missing(read_table):
    table = CONTINUOUS.assign(therapy=["None", "none", "diet", "drug"] * 10)
    assert_equal_frames(read_table(format_csv(table))[0], table)
    table = CONTINUOUS.assign(genotype=["null", "present"] * 20)
    with pytest.raises(InputError, match="--missing genotype=null"):
        read_table(format_csv(table))
    assert_equal_frames(read_table(format_csv(table), keep_codes=True)[0], table)


def test_nonresponse_is_missing_only_among_numbers_or_in_a_scale(read_table):
    def make_ordered(*levels):
        return pd.Categorical(np.resize(levels, ROW_COUNT), levels, ordered=True)

    table = MIXED.astype(object).assign(
        trust=make_ordered("low", "medium", "high", "Don't know"),
        loan=make_ordered("refused", "deferred", "granted"),
    )
    table.loc[3:4, ["q1", "smoke"]] = [["Don't know", "Refused"], ["Refused", "Prefer not to say"]]
    frame, _ = read_table(table)
    assert frame.isna().sum().to_dict() == dict.fromkeys(table, 0) | {"q1": 2, "trust": 10}


def test_interval_labels_are_categories(read_table):
    table = CONTINUOUS.assign(children=["0", "1", "2", "3+"] * 10)
    assert_equal_frames(read_table(format_csv(table))[0], table)


@pytest.mark.parametrize(("template", "cell"), [("{}%", "0.5"), ("${}", "€5")])
def test_mixed_units_are_ambiguous(read_table, template, cell):
    table = CONTINUOUS.assign(dose=[*map(template.format, CONTINUOUS.dose[1:]), cell])
    with pytest.raises(InputError, match=f"line 41: '{cell}'"):
        read_table(format_csv(table))


@pytest.mark.parametrize(("option", "delimiter"), [(":", ":"), ("tab", "\t"), ("^", "^")])
def test_delimiter_option(read_table, option, delimiter):
    assert_equal_frames(read_table(format_csv(MIXED, sep=delimiter), delimiter=option)[0], MIXED)


@pytest.mark.parametrize("decimal", [None, ","])
def test_numeric_workbook_cells_ignore_the_decimal_mark(read_table, tmp_path, decimal):
    table = ORDINAL.assign(dose=["NA", 4, *np.arange(1001, 1039) / 1000])
    table.to_excel(tmp_path / "t.xlsx", index=False)
    assert read_table(tmp_path / "t.xlsx", decimal=decimal)[0].dose[1:].to_list() == [
        *table.dose[1:]
    ]


def test_declared_dates_and_durations(read_table, tmp_path):
    days = pd.date_range("2020-01-01", periods=ROW_COUNT, freq="12h")
    table = CONTINUOUS.assign(day=days, wait=days - days[0])
    table.to_parquet(tmp_path / "t.parquet")
    table.to_excel(tmp_path / "t.xlsx", index=False)
    in_memory = table.assign(day=days.to_period("h"))
    for source in (in_memory, tmp_path / "t.parquet", tmp_path / "t.xlsx"):
        frame, _ = read_table(source)
        assert frame.day.dtype.kind == "M"
        assert frame.day.to_list() == days.to_list()
    assert read_table(table)[0].wait.to_list() == [43200 * step for step in range(ROW_COUNT)]


@pytest.mark.parametrize(
    ("unit", "step"), [("td", "D"), ("tw", "7D"), ("tm", "MS"), ("tq", "QS"), ("ty", "YS")]
)
def test_stata_time_formats_are_dates(read_table, tmp_path, unit, step):
    table = CONTINUOUS.assign(time=pd.date_range("2000-01-01", periods=ROW_COUNT, freq=step))
    table.to_stata(tmp_path / "t.dta", write_index=False, convert_dates={"time": unit})
    assert read_table(tmp_path / "t.dta")[0].time.to_list() == table.time.to_list()


def test_spss_month_format_is_a_date(read_table, tmp_path):
    months = [datetime.date(2000 + n // 12, n % 12 + 1, 1) for n in range(ROW_COUNT)]
    table = CONTINUOUS.assign(month=months)
    pyreadstat.write_sav(table, tmp_path / "t.sav", variable_format={"month": "MOYR8"})
    assert read_table(tmp_path / "t.sav")[0].month.dt.date.to_list() == months


def test_stata_file_takes_an_encoding(read_table, tmp_path):
    path = tmp_path / "t.dta"
    CONTINUOUS.to_stata(path, write_index=False, version=118, variable_labels={"dose": "Dose (Qg)"})
    path.write_bytes(path.read_bytes().replace(b"(Qg)", b"(\xb5g)"))
    with pytest.raises(InputError, match="--encoding"):
        read_table(path)
    assert_equal_frames(read_table(path, encoding="latin1")[0], CONTINUOUS)


def test_covariance_file_may_end_with_knowledge(read_table):
    frame, notes = read_table("50\na b\n1\n0.5 1\n\n/knowledge\naddtemporal\n1 a\n2 b\n")
    assert frame.iloc[1].to_list() == [0.5, 1]
    assert "--knowledge" in notes


def test_missing_option_accepts_several_values(read_table):
    table = ORDINAL.copy()
    table.iloc[1:3, 0] = [-50, -60]
    for missing in ("-50,-60", "q1,q2=-50, -60", [-50, -60.0]):
        assert read_table(format_csv(table), missing=missing)[0].q1.isna().sum() == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"missing": "pairwise"}, "no cell of the table contains 'pairwise'"),
        ({"missing": "q1=1,-5"}, "no cell of q1 contains '-5'"),
        ({"header": 99}, "line 99"),
        ({"encoding": "klingon"}, "--encoding"),
        ({"sheet": "a"}, "only for a workbook"),
        ({"delimiter": "ab"}, "--delimiter"),
        ({"decimal": ";"}, "--decimal"),
    ],
)
def test_invalid_option_value_raises(read_table, options, message):
    with pytest.raises(InputError, match=message):
        read_table(format_csv(ORDINAL), **options)


def test_column_options_accept_patterns_and_ranges():
    table = pd.concat([ORDINAL + RNG.normal(size=(ROW_COUNT, 3)), CONTINUOUS], axis="columns")
    assert run_tests(table, columns="q*").variables == ("q1", "q2", "q3")
    assert run_tests(table, exclude="q2:age").variables == ("q1", "dose", "pain")
    with pytest.raises(InputError, match="no column 'z"):
        run_tests(table, columns="z*")


def test_point_as_thousands_separator_is_inferred_or_ambiguous(read_table):
    table = ORDINAL.assign(rent=np.arange(ROW_COUNT) * 20 + 700)
    formatted = table.assign(rent=[f"{rent:,}".replace(",", ".") for rent in table.rent])
    with pytest.raises(
        InputError, match=r"(?s)'1\.000' could separate decimals or thousands.*--decimal"
    ):
        read_table(format_csv(formatted, sep=";"))
    assert_equal_frames(read_table(format_csv(formatted, sep=";"), decimal=",")[0], table)
    unambiguous = format_csv(formatted.assign(dose=CONTINUOUS.dose), sep=";", decimal=",")
    assert_equal_frames(read_table(unambiguous)[0], table.assign(dose=CONTINUOUS.dose))


@pytest.mark.parametrize("template", ["({})", "{}-", "−{}", "(${})"])
def test_accounting_negatives(read_table, template):
    table = CONTINUOUS.assign(pain=(CONTINUOUS.pain - 55).round(2))
    formatted = [template.format(-value) if value < 0 else value for value in table.pain]
    assert_equal_frames(read_table(format_csv(table.assign(pain=formatted)))[0], table)


def test_detected_encoding_is_reported_and_overridable(read_table):
    table = CONTINUOUS.set_axis(["年龄", "剂量", "疼痛"], axis="columns")
    assert "--encoding" in read_table(format_csv(table).encode("gbk"))[1]
    assert_equal_frames(read_table(format_csv(table).encode("gbk"), encoding="gbk")[0], table)


def test_line_breaks_in_quoted_cells_do_not_hide_the_delimiter(read_table):
    table = CONTINUOUS.assign(summary=[f'Case {n}, "a".\nIt ended.\nNo more' for n in range(40)])
    assert_equal_frames(read_table(format_csv(table))[0], table)


def test_unclosed_quote_raises(read_table):
    with pytest.raises(InputError, match="line 31: a quote"):
        read_table(insert_lines(MIXED, 30, '1,2.5,no,no,"yes'))


def test_data_frame_dtypes_are_preserved(read_table):
    children = pd.Categorical(["0", "1", "2", "3+"] * 10, ["3+", "2", "1", "0"], ordered=True)
    gene = pd.Categorical(RNG.choice(["AA", "Aa", "aa"], ROW_COUNT))
    table = pd.DataFrame({"children": children, "gene": gene, "text": children.astype(str)})
    assert_equal_frames(read_table(table)[0], table)
    assert read_table(table)[0].children.dtype == children.dtype
    assert run_tests(table.assign(text=CONTINUOUS.age)).variables == ("children", "gene", "text")


def test_numpy_and_r_output(read_table, tmp_path):
    for delimiter in " ,":
        np.savetxt(
            tmp_path / "t.txt", CONTINUOUS, delimiter=delimiter, header=delimiter.join(CONTINUOUS)
        )
        assert_equal_frames(read_table(tmp_path / "t.txt")[0], CONTINUOUS)
    resampled = MIXED.set_axis([f"{n // 2}{'.1' * (n % 2)}" for n in range(ROW_COUNT)])
    assert_equal_frames(
        read_table(resampled.to_csv(sep=" ", index_label=False, quoting=2))[0], MIXED
    )


@pytest.mark.parametrize("delimiter", " ,")
def test_escaped_quotes_in_cells(read_table, delimiter):
    table = CONTINUOUS.assign(screen=['15"', 'the "big" one'] * 20)
    text = format_csv(table, sep=delimiter, quoting=2, doublequote=False, escapechar="\\")
    assert_equal_frames(read_table(text)[0], table)
    table = table.assign(directory="C:\\data\\", kind='a\\"b')
    assert_equal_frames(read_table(format_csv(table, sep=delimiter, quoting=2))[0], table)


def test_small_text_table_is_not_a_covariance_matrix():
    assert run_tests(NOMINAL).variables == tuple(NOMINAL)


@pytest.mark.parametrize("delimiter", [" ", "\t", ",", ", ", ";"])
def test_covariance_file_accepts_comments_and_any_delimiter(read_table, delimiter):
    lines = ["// study 1", "200", '"A" B C', "1.0", "// more", "0.5 1.0", "", "0.3 0.4 1.0"]
    frame, _ = read_table("\n".join(line.replace(" ", delimiter) for line in lines))
    assert frame.iloc[2].to_dict() == {"A": 0.3, "B": 0.4, "C": 1}


@pytest.mark.parametrize("suffix", [".dta", ".sav"])
def test_value_labels_yield_continuous_ordinal_and_nominal_columns(read_table, tmp_path, suffix):
    table = CONTINUOUS.assign(mood=[1, 2, 3, 4] * 10, q=ORDINAL.q1, dose=[0, 5, 10, 50] * 10)
    table = table.assign(region=[1, 2, 3, 4] * 10)
    labels = {
        "mood": {1: "low", 2: "fair", 3: "high", 4: "Refused"},
        "q": {1: "no", 5: "yes"},
        "dose": {mg: f"{mg} mg" for mg in (0, 5, 10, 50)},
        "region": {1: "1. North", 2: "2. South", 3: "3. Other", 4: "4. Other"},
    }
    if suffix == ".dta":
        table.to_stata(tmp_path / "t.dta", write_index=False, value_labels=labels)
    else:
        metadata = {
            "variable_value_labels": labels,
            "variable_measure": dict.fromkeys(table, "scale"),
        }
        pyreadstat.write_sav(table, tmp_path / "t.sav", **metadata)
    frame, _ = read_table(tmp_path / f"t{suffix}")
    assert_equal_frames(
        frame.drop(columns=["mood", "region"]), table.drop(columns=["mood", "region"])
    )
    assert frame.mood.dtype == pd.CategoricalDtype(["low", "fair", "high"], ordered=True)
    assert frame.region.dtype == pd.CategoricalDtype(["North", "South", "Other"], ordered=False)
    assert_equal_frames(
        read_table(tmp_path / f"t{suffix}", {"region": False})[0][["region"]], table[["region"]]
    )
    assert read_table(tmp_path / f"t{suffix}", missing="50 mg")[0].dose.max() == 10
    (tmp_path / f"t{suffix}").write_text("damaged")
    with pytest.raises(InputError, match="Cannot read"):
        read_table(tmp_path / f"t{suffix}")


def test_sheet_selection(read_table, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as writer:
        pd.DataFrame({"Our study": ["2024"]}).to_excel(writer, sheet_name="cover", index=False)
        CONTINUOUS.to_excel(writer, sheet_name="first", index=False)
        MIXED.to_excel(writer, sheet_name="second", index=False, startrow=2, startcol=1)
        ORDINAL.to_excel(writer, sheet_name="old", index=False)
        writer.book.move_sheet("old", -2)
        writer.book["old"].sheet_state = "hidden"
    assert_equal_frames(read_table(path)[0], CONTINUOUS)
    assert "--sheet selects another: cover, old, second" in read_table(path)[1]
    for sheet in ("second", 4):
        assert_equal_frames(read_table(path, sheet=sheet, header=3)[0], MIXED)
    with pytest.raises(InputError, match="Did you mean 'second'"):
        read_table(path, sheet="Second")


@pytest.mark.parametrize("seed", range(5))
def test_ascii_text_is_decoded_as_utf_8(read_table, seed):
    words = np.random.default_rng(seed).choice(
        ["Beijing", "Shanghai", "Harbin", "Taiyuan"], (40, 2)
    )
    assert not read_table(format_csv(pd.DataFrame(words, columns=["source", "target"])))[1]


@pytest.mark.parametrize("seed", range(10))
def test_labels_that_resemble_statistics_drop_no_row(read_table, seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(["n", "MIN-DET", "St. Mary", "average", "total", "Max", "m"], 60)
    table = pd.DataFrame({"label": labels, "size": rng.integers(20, 26, 60)})
    assert_equal_frames(read_table(table)[0], table)
