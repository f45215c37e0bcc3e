"""A file as it is really saved gives the clean file's values, or a message with the cause."""

import numpy as np
import pandas as pd
import pytest

from foldwise.cli.files.dataset import Roles, read_dataset, read_new_rows
from foldwise.cli.files.dialect import Dialect
from foldwise.data.errors import FoldwiseError, FoldwiseWarning

pytestmark = pytest.mark.filterwarnings("ignore::foldwise.FoldwiseWarning")


@pytest.fixture
def read(tmp_path):
    """The column x of a file that holds these cells."""

    def read(cells, suffix="csv", sep=","):
        frame = pd.DataFrame({"x": cells, "y": np.arange(len(cells)) % 7})
        path = tmp_path / f"table.{suffix}"
        if suffix == "csv":
            frame.to_csv(path, index=False, sep=sep)
        else:
            (frame.to_excel if suffix == "xlsx" else frame.to_parquet)(path, index=False)
        return read_dataset(path, Dialect(), Roles("y")).values["x"].tolist()

    return read


@pytest.mark.parametrize("start", ["1970", "1960", "1995", "2062"])
def test_two_digit_years_keep_their_order(read, start):
    months = pd.date_range(start, periods=180, freq="MS")
    dates = pd.DatetimeIndex(read(months.strftime("%d-%b-%y")))
    assert dates.is_monotonic_increasing
    assert dates.strftime("%d-%b-%y").equals(months.strftime("%d-%b-%y"))
    assert start not in ("1970", "1995") or (dates == months).all()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2024-03-0{} 10:00 GMT+2", "2024-03-01 08:00"),
        ("2024-03-0{} 10:00 UTC-05:30", "2024-03-01 15:30"),
        ("2024030{}T101500", "2024-03-01 10:15"),
    ],
)
def test_zones_and_compact_dates(read, text, expected):
    first = read([text.format(day) for day in (1, 2, 3)])[0]
    assert first.tz_localize(None) == pd.Timestamp(expected)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("error", ["#REF!", "#DIV/0!", "#VALUE!"])
def test_a_formulas_error_stops_the_run(read, suffix, error):
    with pytest.raises(FoldwiseError, match=f"line 4 has '{error}'"):
        read([1.5, 2.5, error, 4.5], suffix)


def test_typed_cells_keep_their_type(read):
    assert read(["007", "07", "NA"], "parquet") == ["007", "07", "NA"]
    assert read([950, 1.234], "xlsx") == [950, 1.234]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["12.5%", "13%", "-1%"], [12.5, 13, -1]),
        (["$1,200", "$950", "$1,200,000"], [1200, 950, 1_200_000]),
        (["1 kg", "2.5 kg"], [1, 2.5]),
        (["'s'", "'m'"], ["s", "m"]),
        (["'3'", "'4.5'"], [3, 4.5]),
        (["Leeds", "LEEDS", "Leeds", "York"], ["Leeds", "Leeds", "Leeds", "York"]),
        (["yes", "Yes", "yes", "no"], ["yes", "yes", "yes", "no"]),
        (["a", "A", "a", "b"], ["a", "A", "a", "b"]),
        (["a" * 200_000, "b"], ["a" * 200_000, "b"]),
    ],
    ids=lambda cells: str(cells)[:30],
)
def test_cells_that_are_not_ambiguous(read, cells, expected):
    assert read(cells) == expected


def test_decimal_commas_between_semicolons(read):
    assert read(["219,73", "4,5", "12"], sep=";") == [219.73, 4.5, 12]


def test_text_is_no_remedy_for_a_target_of_numbers(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("x,y\n" + "".join(f"{n},{n}.5 {'kg' if n else 'lb'}\n" for n in range(60)))
    with pytest.raises(FoldwiseError, match="the same unit") as caught:
        read_dataset(path, Dialect(), Roles("y"))
    assert "--text" not in str(caught.value)


def test_new_rows_are_spelled_and_measured_as_the_training_rows(tmp_path):
    old, new = tmp_path / "old.csv", tmp_path / "new.csv"
    old.write_text("town,load,y\nLeeds,1 kg,1\nYork,2.5 kg,2\n")
    training = read_dataset(old, Dialect(), Roles("y"))
    new.write_text("town,load\nLEEDS,3 kg\n,\nYork,4 kg\n")
    with pytest.warns(FoldwiseWarning, match="1 empty row, the first on line 3"):
        rows, _ = read_new_rows(new, Dialect(), training, ())
    assert rows.to_dict("list") == {"town": ["Leeds", "York"], "load": [3, 4]}
    new.write_text("town,load\nLeeds,3 lb\n")
    with pytest.raises(FoldwiseError, match="lb"):
        read_new_rows(new, Dialect(), training, ())


@pytest.mark.parametrize("codes", [["AABB", "AaBb", "aabb"], ["Mbps", "MBps"], ["AAA", "Aaa"]])
def test_codes_that_differ_in_letter_case_stay_apart(read, codes):
    assert read([*codes, "Leeds", "Leeds", "LEEDS"]) == [*codes, "Leeds", "Leeds", "Leeds"]


def test_months_as_a_spreadsheet_writes_them(read):
    months = pd.date_range("1970", periods=60, freq="MS")
    assert read(months.strftime("%b-%y")) == read(months.strftime("%B %Y")) == list(months)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (pd.date_range("2023", periods=300).strftime("%y-%m-%d"), "year may come first"),
        (["\u20ac203.771", "\u20ac99.500"], "--decimal"),
        (["1,613 \u20ac", "1,709 \u20ac"], "--decimal"),
        (["Leeds", "#REF!", "York"], "line 3 has '#REF!'"),
    ],
)
def test_cells_that_can_be_read_in_two_ways(read, cells, cause):
    with pytest.raises(FoldwiseError, match=cause):
        read(cells)


@pytest.mark.parametrize("cell", ["Leeds", '"Leeds, UK"', '"two\nlines"', "Köln"])
@pytest.mark.parametrize(
    ("odd_row", "cause"),
    [(",", None), ("\u00a0,\u00a0", None), ("a,1,2", "has 3 cells"), ("x,y", "repeats the header")],
)
def test_an_odd_row_is_found_deep_in_a_large_file(tmp_path, monkeypatch, cell, odd_row, cause):
    monkeypatch.setattr("foldwise.cli.files.delimited._BLOCK_LENGTH", 500)
    rows, path = [f"{cell},{n}" for n in range(400)], tmp_path / "table.csv"
    path.write_bytes("\r\n".join(["x,y", *rows[:300], odd_row, *rows[300:]]).encode())
    if cause is None:
        assert read_dataset(path, Dialect(), Roles("y")).target.tolist() == list(range(400))
        return
    line = 2 + 300 * (1 + cell.count("\n"))
    with pytest.raises(FoldwiseError, match=f"Line {line} {cause}"):
        read_dataset(path, Dialect(), Roles("y"))
