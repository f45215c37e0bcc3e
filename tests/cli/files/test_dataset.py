import gzip

import numpy as np
import pandas as pd
import pytest

from foldwise.cli.files import layout
from foldwise.cli.files.dataset import Roles, read_dataset, read_new_rows
from foldwise.cli.files.dialect import Dialect
from foldwise.data.errors import FoldwiseError, FoldwiseWarning

CLEAN = "day,price,town,y\n2024-01-13,1234.5,Köln,1\n2024-02-03,,Ulm,2\n2024-03-04,-0.25,Köln,4\n"
EXPECTED = {
    "day": pd.to_datetime(["2024-01-13", "2024-02-03", "2024-03-04"]).tolist(),
    "price": [1234.5, np.nan, -0.25],
    "town": ["Köln", "Ulm", "Köln"],
    "y": [1, 2, 4],
}
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def assert_clean(path, **dialect):
    values = read_dataset(path, Dialect(**dialect), Roles("y")).values
    np.testing.assert_equal({name.lower(): values[name].tolist() for name in values}, EXPECTED)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        SEMICOLONS,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        "\n" + CLEAN.replace("\n", "\n  \n,,,\n"),
        CLEAN.replace("day,price,town,y", "DAY ,Price, town,Y "),
        CLEAN.replace("ö", "o\u0308", 1),
        CLEAN.replace(",,", ",#N/A,").replace("-0.25", "\u22122.5E-01"),
        CLEAN.replace("2024-01-13", "13/01/2024").replace("2024-02-03", "3.2.24"),
        CLEAN.replace("2024-01-13", "1/13/2024").replace("2024-02-03", "2/3/2024"),
        CLEAN.replace("2024-01-13", "13 Jan 2024").replace("02-03", "02-03T01:00+01:00"),
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_values(save, content):
    assert_clean(save(content))


@pytest.mark.parametrize(
    ("content", "message", "remedy"),
    [
        ("Sales\n\n" + CLEAN, "--skip-rows 2", {"skip_rows": 2}),
        ("Sales,,,\n" + CLEAN, "--skip-rows 1", {"skip_rows": 1}),
        ("Sales,in,the,north\n" + CLEAN, "--skip-rows 1", {"skip_rows": 1}),
        ("sep=;\n" + SEMICOLONS, "--skip-rows 1", {"skip_rows": 1}),
        (SEMICOLONS.replace("1234", "1,234"), "--thousands ','", {"thousands": ","}),
        (CLEAN.replace("1234", "1\u00a0234"), "--thousands ' '", {"thousands": " "}),
        (CLEAN.replace(",,", ",?,"), r"line 3 has '\?'.*--na '\?'", {"na": ("?",)}),
        (CLEAN.replace(",,", ",inf,"), "line 3.*--na=inf", {"na": ("inf",)}),
        (CLEAN.replace(",", "^"), "--sep", {"sep": "^"}),
        (CLEAN.encode("cp1252"), "--encoding", {"encoding": "cp1252"}),
        (CLEAN.encode("utf-16"), "--encoding", {"encoding": "utf-16"}),
        (CLEAN.replace("2024-02-03", "03/02/2024"), "--day-first", {"day_first": True}),
        (CLEAN.replace("2024-02-03", "02/03/2024"), "--month-first", {"day_first": False}),
    ],
)
def test_an_ambiguous_file_names_the_flag_that_reads_it(save, content, message, remedy):
    with pytest.raises(FoldwiseError, match=message):
        assert_clean(save(content))
    assert_clean(save(content), **remedy)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("x,y\n", "no rows"),
        (CLEAN.replace(",,", ","), "Line 3 has 3 cells"),
        (CLEAN.replace("Ulm", "Ulm, Donau"), "Line 3 has 5 cells"),
        (CLEAN.replace("Ulm", '"Ulm'), "Line 3 cannot be split"),
        (CLEAN + CLEAN, "Line 5 repeats the header"),
        (CLEAN.replace("town", "price"), "More than one column is named 'price'"),
        ("x,y\n$1.50,1\n€2,2\n", "the same unit in every row"),
        ("x,y\n1 kg,1\n2.5 lb,2\n3 kg,3\n", "the same unit in every row"),
        ("x,y\n13/01/2024,1\n01/13/2024,2\n", "line 3 has '01/13/2024'"),
        ("x,y\n2024-02-30,1\n2024-02-01,2\n", "line 2 has '2024-02-30'"),
        ("x,y\n1,yes\n2,yes.\n3,no\n", "both 'yes' and 'yes.'"),
        ("x,y\n" + "a,3\n" * 12 + "Total,36\n", "Line 14 looks like a row of totals"),
        ("1.5,y\n2.5,n\n3.5,y\n", "--no-header"),
    ],
)
def test_a_broken_file_gets_its_cause_and_place(save, content, message):
    with pytest.raises(FoldwiseError, match=message):
        read_dataset(save(content), Dialect(), Roles("y"))


def test_points_that_may_mark_thousands(save):
    def read(**dialect):
        return read_dataset(save("x;y\n1;950\n2;1.234\n"), Dialect(**dialect), Roles("y")).target

    with pytest.raises(FoldwiseError, match="may mark thousands"):
        read()
    assert read(decimal=",", thousands=".").tolist() == [950, 1234]
    assert read(decimal=".").tolist() == [950, 1.234]


def test_codes_that_python_takes_for_numbers_stay_text(save):
    dataset = read_dataset(save("x,y\n1_1,1\n1_2,2\n"), Dialect(), Roles("y"))
    assert dataset.values["x"].tolist() == ["1_1", "1_2"]


def long_table(last_lines):
    """Enough ordinary rows that nothing sampled from the top shows what comes after them."""
    return "x,z,y\n" + "".join(f"{row % 7},a,{row % 3}\n" for row in range(200)) + last_lines


@pytest.mark.parametrize(
    ("last_lines", "message"),
    [
        ("1,a\n", "Line 202 has 2 cells"),
        ("1,a,1,1\n", "Line 202 has 4 cells"),
        ('1,"a,1"\n', "Line 202 has 2 cells"),
        ("x,z,y\n1,a,1\n", "Line 202 repeats the header"),
        ('1,"a\nb",1\n,,\n\n?,a,1\n', r"line 206 has '\?'.*--na"),
        ("950,a,1\n1.234,a,1\n", "'1.234', whose point may mark thousands"),
    ],
)
def test_a_fault_far_down_the_file_is_found(save, last_lines, message):
    with pytest.raises(FoldwiseError, match=message):
        read_dataset(save(long_table(last_lines)), Dialect(), Roles("y"))


def test_rows_keep_their_lines_after_empty_rows_and_line_breaks_in_cells(save):
    path = save(long_table(',,\n-nan,"b\nc",1\n\nNone,d,2'))
    values = read_dataset(path, Dialect(), Roles("y")).values
    assert values.loc[201:, "z"].to_dict() == {201: "a", 203: "b c", 206: "d"}
    assert values.index[values["x"].isna()].tolist() == [203, 206]


@pytest.mark.parametrize("decimal", ".,")
def test_floats_are_exact_to_the_last_bit(save, decimal):
    random = np.random.default_rng(0)
    y = (random.normal(size=500) * 10.0 ** random.integers(-20, 20, size=500)).tolist()
    text = "x;y\n" + "".join(f"1;{value!r}\n" for value in y).replace(".", decimal)
    assert read_dataset(save(text), Dialect(decimal=decimal), Roles("y")).target.tolist() == y


@pytest.mark.parametrize(
    ("content", "sep", "first"),
    [
        ("x§y\na§1\nb§2\n", "§", "a"),
        (" x y\r a 1\r b 2\r", " ", "a"),
        ("x,y\na\0a,1\nb,2\n", None, "a\0a"),
        (f"x,y\n{'a' * 200_000},1\nb,2\n", None, "a" * 200_000),
    ],
    ids=["separator beyond ASCII", "spaces and carriage returns", "NUL", "very long cell"],
)
def test_unusual_cells_and_separators_are_read_whole(save, content, sep, first):
    values = read_dataset(save(content), Dialect(sep=sep), Roles("y")).values
    assert values.to_dict("list") == {"y": [1, 2], "x": [first, "b"]}


def test_gzip(save):
    packed = gzip.compress(CLEAN.encode())
    assert_clean(save(packed, "table.CSV.GZ"))
    with pytest.raises(FoldwiseError, match="whole gzip"):
        assert_clean(save(packed[:-12], "table.csv.gz"))


def test_parquet(tmp_path, save):
    pytest.importorskip("pyarrow")
    frame = pd.DataFrame(EXPECTED).astype({"town": "category", "price": "Float64"})
    frame.set_index("day").to_parquet(tmp_path / "table.parquet")
    assert_clean(tmp_path / "table.parquet")
    with pytest.raises(FoldwiseError, match="not a Parquet"):
        assert_clean(save(CLEAN, "text.parquet"))


def test_excel(tmp_path, save):
    pytest.importorskip("python_calamine")
    pytest.importorskip("openpyxl")
    path = tmp_path / "table.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame(EXPECTED).to_excel(book, sheet_name="a", index=False, startrow=2, startcol=1)
        pd.DataFrame(EXPECTED).to_excel(book, sheet_name="b", index=False)
    with pytest.warns(FoldwiseWarning, match="--sheet"):
        assert_clean(path)
    assert_clean(path, sheet="b", decimal=",")
    with pytest.raises(FoldwiseError, match="Choose from 'a', 'b'"):
        assert_clean(path, sheet="c")
    with pytest.raises(FoldwiseError, match="not a workbook"):
        assert_clean(save(CLEAN, "text.xlsx"))


def test_a_workbooks_numbers_are_never_ambiguous(tmp_path):
    pytest.importorskip("python_calamine")
    pytest.importorskip("openpyxl")
    path = tmp_path / "table.xlsx"
    frame = pd.DataFrame({"no": range(12), "x": [950, 1.234, "NA"] * 4, "y": [950, 1.234] * 6})
    frame.to_excel(path, index=False)
    dataset = read_dataset(path, Dialect(), Roles("y"))
    np.testing.assert_equal(dataset.values["x"].tolist(), [950, 1.234, np.nan] * 4)
    assert (dataset.target.tolist(), dataset.ids) == ([950, 1.234] * 6, ["no"])


def test_too_many_cells_are_refused(save, monkeypatch):
    monkeypatch.setattr(layout, "MOST_CELLS", 10)
    with pytest.raises(FoldwiseError, match="over 10 cells"):
        assert_clean(save(CLEAN))


def test_rows_without_a_target_go_only_on_request(save):
    path = save("x,y\n1,5\n2,\n3,-200.0\n4,6\n")
    dialect = Dialect(na=("-200",))
    with pytest.raises(FoldwiseError, match=r"2 rows \(lines 3, 4\).*--skip-missing-target"):
        read_dataset(path, dialect, Roles("y"))
    with pytest.warns(FoldwiseWarning, match="2 rows"):
        dataset = read_dataset(path, dialect, Roles("y", skip_missing_target=True))
    assert dataset.target.to_dict() == {2: 5, 5: 6}


def test_roles_and_dropped_columns_are_no_features(save):
    path = save("a,b,c,g,t,w,zip,y\n1,?,1,7,1,1,01,NA\n2,2,2,07,2,2,1,None\n3,3,3,7,3,3,1,EU\n")
    roles = Roles("y", drop=("A,b",), text=("zip", "y"), groups="g", time="t", weight="w")
    dataset = read_dataset(path, Dialect(), roles)
    assert dataset.features == ["c", "zip"]
    assert dataset.values["zip"].tolist() == ["01", "1", "1"]
    assert dataset.target.tolist() == ["NA", "None", "EU"]


def test_new_rows_take_the_training_kinds_and_keep_their_ids(save):
    train = save("id,code,day,y\n1,a,13/01/2024,1\n2,b,14/01/2024,2\n3,7,15/01/2024,3\n")
    training = read_dataset(train, Dialect(), Roles("y", drop=("id",)))
    new = save("Day,CODE,ID\n01/02/2024,7,007\n02/02/2024,8,NA\n", "new.csv")
    with pytest.warns(FoldwiseWarning, match="1 of 2 rows have a category .* in 'code'"):
        rows, ids = read_new_rows(new, Dialect(), training, ())
    assert rows.to_dict("list") == {
        "code": ["7", "8"],
        "day": [pd.Timestamp("2024-02-01"), pd.Timestamp("2024-02-02")],
    }
    assert ids.to_dict("list") == {"ID": ["007", "NA"]}
    with pytest.raises(FoldwiseError, match="needs 'code'"):
        read_new_rows(save("day,x\n2024-01-01,1\n", "new.csv"), Dialect(), training, ())


@pytest.mark.parametrize("new", ["8,\n", "a,8,\n"])
def test_new_rows_without_a_header_line_up(save, new):
    dialect = Dialect(header=False)
    training = read_dataset(save("a,1,2\nb,3,4\n"), dialect, Roles("0"))
    rows, _ = read_new_rows(save(new, "new.csv"), dialect, training, ())
    np.testing.assert_equal(rows.to_dict("list"), {"1": [8], "2": [np.nan]})


@pytest.mark.parametrize("new", ["07,1.50\n", "5,07,1.50\n"])
def test_new_rows_without_a_header_keep_their_codes_as_written(save, new):
    dialect = Dialect(header=False)
    training = read_dataset(save("1,07,2\n2,7,4\n"), dialect, Roles("0", text=("1",)))
    rows, ids = read_new_rows(save(new, "new.csv"), dialect, training, ["2"])
    assert (rows.to_dict("list"), ids["2"].tolist()) == ({"1": ["07"], "2": [1.5]}, ["1.50"])


@pytest.mark.parametrize(
    ("name", "target", "dialect", "shape", "as_pandas"),
    [
        ("titanic.csv", "survived", {}, (891, 15), {}),
        ("bank-additional-full.csv", "y", {}, (41188, 21), {"sep": ";"}),
        ("adult.csv", "14", {"header": False}, (32561, 15), {"header": None}),
        (
            "alcohol-2011-cp1251.csv",
            "Reg.code",
            {"encoding": "cp1251", "decimal": ","},
            (92, 10),
            {"encoding": "cp1251", "decimal": ",", "sep": ";"},
        ),
    ],
)
def test_public_tables_give_the_numbers_that_pandas_reads(
    data_dir, name, target, dialect, shape, as_pandas
):
    values = read_dataset(data_dir / name, Dialect(**dialect), Roles(target)).values
    expected = pd.read_csv(data_dir / name, **as_pandas).select_dtypes("number").rename(columns=str)
    assert values.shape == shape
    np.testing.assert_allclose(values.select_dtypes("number")[expected.columns], expected)
