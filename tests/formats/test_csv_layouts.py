"""Generated CSV files: each reads whole, or is refused with the option that settles the doubt."""

import csv
import gzip
import io
import random
import warnings

import pytest

from coconino.errors import AnalysisException, CoconinoError

WORDS = ["alice", "bob", "admin", "user", "yes", "no", "pending", "New York", "é", "a, b", 'say "hi"', "x\ny", "n/a"]
NAMES = ["id", "name", "kind", "area", "day", "note", "full name"]
TITLES = ["Report", "Trees of the town", "Source: survey", 'The "big" list', "2021", 'Pipes of 5"']
VALUES = {
    "word": lambda draw: draw.choice(WORDS),
    "whole": lambda draw: str(draw.randrange(3000)),
    "fraction": lambda draw: f"{draw.uniform(-90, 90):.2f}",
    "date": lambda draw: f"2021-03-{draw.randint(10, 28)}",
    "untidy": lambda draw: draw.choice(["", "", "7", "12", draw.choice(WORDS)]),
}


def generated(seed):
    """The text of a file, how many lines stand above its header, the header, and the rows."""
    draw = random.Random(seed)
    width = draw.randint(2, 5)
    columns = draw.choices(list(VALUES.values()), k=width)
    rows = [[column(draw) for column in columns] for _ in range(draw.randint(2, 8))]
    rows = [row if any(row) else ["bob", *row[1:]] for row in rows]
    header, above = draw.sample(NAMES, width), []
    if draw.random() < 0.5:
        named = draw.choice([1, 1, 2, width])
        header = [name if place < named else "" for place, name in enumerate(header)]
    else:
        padding = [""] * draw.choice([0, width - 1])
        above = [[title, *padding] for title in draw.sample(TITLES, draw.randint(1, 2))]
        above += [[""] * width if padding else []] * draw.randint(0, 1)
    text = io.StringIO()
    writer = csv.writer(text, delimiter=draw.choice(",,;\t|"), lineterminator=draw.choice(["\n", "\r\n"]))
    writer.writerows([*above, header])
    for row in rows:
        writer.writerows([[]] * (draw.random() < 0.1) + [row])
    return text.getvalue(), len(above), header, rows


def outcome(session, path, seed):
    """Whether the file was read without help. Either way, its rows must all come out."""
    text, above, header, rows = generated(seed)
    path.write_bytes(text.encode())
    expected = [tuple(cell or None for cell in row) for row in rows]
    try:
        frame = session.read.csv(str(path), header=True)
        found, is_unaided = frame.collect(), True
    except CoconinoError as error:
        assert "skipRows" in str(error), text
        frame = session.read.csv(str(path), header=True, skipRows=above)
        found, is_unaided = frame.collect(), False
    assert found == expected, text
    assert frame.columns == [name or f"_c{place}" for place, name in enumerate(header)], text
    return is_unaided


def test_no_line_is_lost_or_taken_for_the_header(embedded, tmp_path):
    outcomes = [outcome(embedded, tmp_path / f"{seed}.csv", seed) for seed in range(150)]
    assert sum(outcomes) > 120  # refusing them all would lose no line either


CELLS = [*["a", "1", "", "b c"] * 5, '5"', '"open', '"q"', '"a""b"', '"l\nm"', '"l\r\nm"', '"l\rm"', "#c", "\\"]


def test_stray_quotes_and_line_endings_give_python_s_rows_or_an_error(embedded, tmp_path):
    read = 0
    for seed in range(120):
        draw = random.Random(seed)
        ends = draw.choice([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]])
        skipped = draw.choices(["Title", '"Open', 'a"b,c', ""], k=draw.randint(0, 2))
        lines = ["a,b,c", *(",".join([f"r{n}", *draw.choices(CELLS, k=draw.choice([1, 2, 2, 2]))]) for n in range(4))]
        above, table = ("".join(line + draw.choice(ends) for line in part) for part in (skipped, lines))
        (path := tmp_path / f"{seed}.csv").write_bytes((above + table).encode())
        try:
            found = embedded.read.csv(str(path), skipRows=len(skipped)).collect()
        except CoconinoError:
            assert '"open' in table
            continue
        rows = csv.reader(io.StringIO(table, newline=""), strict=True)
        assert found == [tuple(cell or None for cell in [*row, ""][:3]) for row in rows], above + table
        read += 1
    assert read > 60


@pytest.mark.parametrize("first", ["alice,30", "7,alice", "alice,2021-03-14", "alice,true", "alice,1.5"])
def test_a_flat_table_without_a_header_keeps_its_first_row(embedded, tmp_path, first):
    (path := tmp_path / "a.csv").write_text(f"{first}\n" + f"{first.replace('alice', 'bob')}\n" * 2)
    with warnings.catch_warnings(action="error"):
        assert embedded.read.csv(str(path), flatten=True).count() == 3


@pytest.mark.parametrize("name", ["late.csv", "late.csv.gz"])
def test_a_line_break_far_into_a_file_stays_in_its_value(sedona, tmp_path, name):
    text = "id,note\n" + "".join(f'{n},"a, b"\n' for n in range(20_000)) + '20000,"two\nlines"\n'
    (tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    rows = sedona.read.csv(str(tmp_path / name), header=True)
    assert rows.filter("note IS DISTINCT FROM 'a, b'").collect() == [("20000", "two\nlines")]


@pytest.mark.spark
def test_a_line_break_stays_in_a_file_that_only_hadoop_can_reach(sedona, tmp_path):
    (tmp_path / "a.csv").write_text('id,note\n1,"two\nlines"\n')
    mount = {"fs.viewfs.mounttable.store.link./data": tmp_path.as_uri(), "fs.viewfs.impl.disable.cache": "true"}
    rows = sedona.read.options(**mount).csv("viewfs://store/data/a.csv", header=True)
    assert rows.collect() == [("1", "two\nlines")]


def test_a_long_cell_leaves_the_limit_of_python_s_csv_module_alone(embedded, tmp_path):
    limit = csv.field_size_limit()
    (tmp_path / "a.csv").write_text(f'id,text\n1,"{"x" * (limit + 1)}"\n')
    assert embedded.read.csv(tmp_path / "a.csv", header=True).selectExpr("length(text)").first()[0] == limit + 1
    assert csv.field_size_limit() == limit == 131_072


def test_more_columns_than_max_columns_are_refused(embedded, tmp_path):
    (tmp_path / "a.csv").write_text("1,2,3\n")
    assert embedded.read.csv(tmp_path / "a.csv", maxColumns=3).collect() == [("1", "2", "3")]
    with pytest.raises(AnalysisException, match=r"3 columns.*maxColumns"):
        embedded.read.csv(tmp_path / "a.csv", maxColumns=2)


def test_a_sampling_ratio_never_makes_a_type_too_narrow(embedded, tmp_path):
    (tmp_path / "a.csv").write_text("1\n" * 500 + "0.5\n")
    frame = embedded.read.csv(tmp_path / "a.csv", inferSchema=True, samplingRatio=0.01)
    assert frame.selectExpr("sum(_c0)").first()[0] == 500.5
