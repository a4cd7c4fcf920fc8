import csv
import io
import json
import random
import subprocess
import sys

import geopandas
import pytest
from wcwidth import wcswidth

from coconino import SedonaContext
from coconino.cli import main, script
from coconino.cli.console import Console
from coconino.cli.messages import explanation
from coconino.cli.tables import Hints, Room, table_lines
from coconino.sql.dialect.parsing import SPARK, literal

AWKWARD = ["a,b", 'say "hi"', "two\nlines", "tab\there", " 日本 ", "{0}", "\\", "\x1b[2J\x9b", "NaN"]
EVERY_KIND = f"""SELECT text AS `a,{{b}}`, 1.50 AS d, double('nan') AS x, ST_Point(1, 2) AS g,
    timestamp'2020-01-01 09:00:00.5' AS t, array(named_struct('k', 1)) AS a
    FROM (SELECT explode({literal([*AWKWARD, "", None]).sql(SPARK)}) AS text)"""


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs the command in a folder of its own, on a new session. Gives the exit code, the output and the errors."""
    monkeypatch.chdir(tmp_path)

    def run(*argv, stdin="", terminal=None):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal is not None)
        monkeypatch.setenv("COLUMNS", str(terminal))
        try:
            code = main(argv)
        except SystemExit as exit:
            code = exit.code
        return code, *capsys.readouterr()

    yield run
    SedonaContext.builder().getOrCreate().stop()


def test_a_table_has_names_types_and_a_count(run):
    assert run("sql", "SELECT id * 1000 AS n, ST_Point(id, 2) AS g, nullif('x', 'x') AS s FROM range(2)") == (
        0,
        "     n | g           | s\n"
        "bigint | geometry    | string\n"
        "-------+-------------+-------\n"
        "     0 | POINT (0 2) | NULL\n"
        "  1000 | POINT (1 2) | NULL\n"
        "(2 rows)\n",
        "",
    )


def test_only_a_terminal_gets_less_than_everything_and_is_told(run):
    query = "SELECT id, repeat('x', 200) AS text FROM range(1500)"
    whole = run("sql", query)[1].splitlines()
    assert (len(whole), whole[-2:]) == (1504, [f"  1499 | {'x' * 200}", "(1,500 rows)"])
    *lines, rows, text = run("sql", query, terminal=50)[1].splitlines()
    assert (len(lines), max(map(len, lines))) == (43, 50)
    assert rows == "(the first 40 rows; --max-rows 0 shows all)"
    assert "was cut" in text
    assert run("sql", "SELECT * FROM range(3)", "-n", "3")[1].endswith("(3 rows)\n")


def test_any_table_fits_its_width_or_says_what_it_left_out():
    draw = random.Random(7)
    for _ in range(200):
        width, count = draw.randint(16, 100), draw.randint(1, 8)
        columns = [(f"c{place}", draw.choice(["string", "double"])) for place in range(count)]
        row = ["".join(draw.choices("ab日e\u0301", k=draw.randint(0, 30))) for _ in columns]
        names, *lines = table_lines(columns, [row], Room(None, width), Hints("", ""))
        notes, visible = "".join(lines[3:]), names.count("|") + 1
        assert max(map(wcswidth, [names, *lines[:3]])) <= width
        assert (visible < count) == (f"({count - visible} more column" in notes)
        assert ([each.strip() for each in f"{lines[2]} ".split("|")] != row[:visible]) == ("was cut" in notes)


@pytest.mark.parametrize("format", ["table", "vertical", "csv", "jsonl"])
def test_data_cannot_command_the_terminal(run, format):
    _, out, err = run("sql", "SELECT '\x1b]0\x07\x9b\r' AS `\x1b[2J`; SELECT `\x1b[H`", "--format", format, terminal=80)
    assert "[2J" in out
    assert "[H" in err
    assert not set("\x1b\x07\x9b\r") & set(out + err)


@pytest.mark.connect
def test_csv_reads_back_as_what_was_selected(sedona, capsys):
    sedona.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    Console(sedona, "csv").run(EVERY_KIND)
    header, *rows = csv.reader(io.StringIO(text := capsys.readouterr().out))
    assert header == ["a,{b}", "d", "x", "g", "t", "a"]
    others = ["1.50", "NaN", "POINT (1 2)", "2020-01-01T00:00:00.500Z", '[{"k":1}]']
    assert rows == [[each, *others] for each in [*AWKWARD, "", ""]]
    assert [line[:3] for line in text.splitlines()[-2:]] == ['"",', ",1."]
    Console(sedona).run("SELECT timestamp'2020-01-01 09:00:00.5' AS t")
    assert "2020-01-01 09:00:00.5" in capsys.readouterr().out


def test_features_read_back_as_what_was_selected(run):
    lines = run("sql", EVERY_KIND, "--format", "geojsonl", "-c", "spark.sql.session.timeZone=UTC")[1].split("\n")
    features, others = list(map(json.loads, lines[:-1])), {"d": 1.5, "x": "NaN", "t": "2020-01-01T09:00:00.500Z"}
    expected = [{"a,{b}": text, **others, "a": [{"k": 1}]} for text in [*AWKWARD, "", None]]
    assert [each["properties"] for each in features] == expected
    assert features[0]["geometry"] == {"type": "Point", "coordinates": [1, 2]}
    assert run("sql", "SELECT ST_Point(id, 2) AS g FROM range(0)", "--format", "csv")[1] == "g\n"


def test_a_stream_is_whole_across_batches(run):
    assert run("sql", "SELECT * FROM range(130000)", "--format", "tsv")[1].split() == ["id", *map(str, range(130000))]
    assert run("sql", "SELECT ST_Point(1, 2) AS g", "--format", "jsonl")[1] == '{"g":"POINT (1 2)"}\n'
    assert "a name of its own" in run("sql", "SELECT 1 AS a, 2 AS a", "--format", "jsonl")[2]


def test_a_script_is_split_at_real_semicolons_only():
    text = "-- a;\nSELECT ';', \"\\\";\" AS `;`; /* ; */ ;\n  show tables; SET a=b c;\nEXPLAIN SELECT ';'\n-- end"
    assert [(each.text, each.line, each.has_result) for each in script.split(text)] == [
        ('SELECT \';\', "\\";" AS `;`', 2, True),
        ("show tables", 3, True),
        ("SET a=b c", 3, False),
        ("EXPLAIN SELECT ';'\n-- end", 4, True),
    ]
    assert [script.is_complete(each) for each in ["", "a; -- b", "a", "a ';", "a -- ;"]] == [True] * 2 + [False] * 3


def test_a_script_stops_at_its_first_error_and_names_the_line(run, tmp_path):
    text = "CREATE TEMP VIEW v AS SELECT 7 AS n;\nSELECT * FROM v;\n\nSELECT 1,\n  ST_Arae(n) FROM v;\nSELECT 8;"
    (tmp_path / "job.sql").write_text(text, encoding="utf-8-sig", newline="\r\n")
    message = "There is no function ST_Arae (line 5, position 2). Did you mean ST_Area?\n"
    assert run("sql", "job.sql", "--format", "csv") == (1, "n\n7\n", f"Error: job.sql:4: {message}")
    again = text.replace("CREATE", "CREATE OR REPLACE")
    assert run("--format", "csv", stdin=again) == (1, "n\n7\n", f"Error: <stdin>:4: {message}")
    code, out, err = run("sql", stdin="SELECT 1;\nSELECT\n'open;\nSELECT 2;")
    assert (code, out) == (1, "")
    assert "starts at line 3" in err


def test_mistakes_get_one_line_and_an_exit_code(run, tmp_path):
    (tmp_path / "binary.sql").write_bytes(b"\xff\xfe\x00")
    for expected, cause, *argv in [
        (1, "missing.sql: No such file", "sql", "missing.sql"),
        (1, "binary.sql is not UTF-8", "sql", "-f", "binary.sql"),
        (1, "Syntax error", "sql", "SELECT FROM WHERE"),
        (1, "boom", "sql", "SELECT raise_error('boom')", "--format", "csv"),
        (1, "Allowed: rtree, quadtree", "conf", "--conf", "sedona.global.indextype=x"),
        (1, "table t: ", "sql", "SELECT 1", "--table", "t=missing.csv"),
        (1, "names no format", "sql", "SELECT 1", "-o", "out.xyz"),
        (1, "must be a query", "sql", "SET a=b", "-o", "out.csv"),
        (2, "write KEY=VALUE", "conf", "--conf", "hunter2"),
        (2, "same name", "shell", "-t", "a.csv", "-t", "b/A.shp"),
        (2, "name of a --table", "shell", "--option", "sep=;"),
        (2, "need --output", "sql", "SELECT 1", "--overwrite"),
        (2, "Put SQL in quotes", "sql", "SELECT", "1"),
    ]:
        code, out, err = run(*argv)
        assert (code, out) == (expected, "")
        assert cause in err.splitlines()[-1]
        assert expected == 2 or len(err.splitlines()) == 1


@pytest.mark.connect
def test_an_engines_error_is_reported_without_its_stack(sedona):
    for query, cause in [
        ("SELECT 1;\nSELECT nope FROM range(1)", "nope"),
        ("SELECT (1", "Syntax error"),
        ("SELECT ST_GeomFromWKT(concat('POINT (', id)) FROM range(1)", "ST_GeomFromWKT"),
    ]:
        with pytest.raises(Exception, match=r".") as caught:
            Console(sedona).run(query)
        message = explanation(caught.value)
        assert cause in message
        assert len(message.splitlines()) <= 3
        assert "Exception" not in message


@pytest.mark.filterwarnings("default")
def test_settings_are_shown_without_their_secrets(run):
    settings = [
        "sedona.global.indextype=quadtree",
        "sedona.global.indextyp=rtree",
        "spark.hadoop.fs.s3a.secret.key=hunter2",
        "spark.driver.extraJavaOptions=-Dproxy.password=hunter2",
        "spark.sedona.crs.url.base=http://me:hunter2@127.0.0.1/crs?key=hunter2",
    ]
    code, out, err = run("conf", "--master", "local[1]", *(f"--conf={each}" for each in settings))
    assert code == 0
    assert {"sedona.global.indextype: quadtree (builder)", "spark.master: local[1]"} <= {*out.splitlines()}
    assert err.startswith("Warning: sedona.global.indextyp is not a parameter")
    listed = run("sql", "SET my.token=hunter2; SET my.token; SET", "--format", "csv")[1]
    assert listed.count("my.token,***") == 2
    assert "hunter2" not in out + listed


def test_ctrl_c_and_a_closed_pipe_end_quietly(run, monkeypatch):
    for error, outcome in {KeyboardInterrupt: (130, "", "Cancelled.\n"), BrokenPipeError: (141, "", "")}.items():

        def write(text, error=error):
            raise error

        monkeypatch.setattr(sys.stdout, "writelines", write)
        assert run("sql", "SELECT 1") == outcome


def test_help_imports_no_engine(run):
    done = subprocess.run([sys.executable, "-Ximporttime", "-m", "coconino", "--help"], capture_output=True, text=True)
    assert (done.returncode, done.stdout[:15]) == (0, "usage: coconino")
    assert "coconino.cli.arguments" in done.stderr
    assert not [name for name in ("duckdb", "numpy", "sqlglot", "pyarrow") if name in done.stderr]
    assert run("--version")[1].startswith("coconino 0.")


def test_files_go_in_as_flat_tables_and_out_by_their_extension(run, tmp_path):
    square = {"type": "Polygon", "coordinates": [[[0, 0], [2, 0], [2, 2], [0, 2], [0, 0]]]}
    features = [{"type": "Feature", "geometry": square, "properties": {"park": "Oak"}}]
    (tmp_path / "my parks.json").write_text(json.dumps({"type": "FeatureCollection", "features": features}, indent=1))
    (tmp_path / "trees.txt").write_text("tag|x|y\na|1|1.5\nb|5|1\n")
    query = "SELECT park, tag, y, p.geometry FROM my_parks p JOIN t ON x < ST_XMax(p.geometry)"
    tables = ["-t", "my parks.json", "-t", "t=trees.txt", "--option", "t.format=csv", "--option", "T.sep=|"]
    assert run("sql", f"SELECT 1 AS n; {query}", *tables, "--format", "csv", "-o", "out.parquet") == (0, "n\n1\n", "")
    saved = geopandas.read_parquet(tmp_path / "out.parquet")
    assert (saved.iloc[0, :3].tolist(), saved.geometry[0].area, len(saved)) == (["Oak", "a", 1.5], 4, 1)

    again = ["sql", "SELECT upper(park) AS park, geometry FROM out", "-t", "out.parquet", "-o", "out.parquet"]
    assert run(*again) == (1, "", "Error: out.parquet already exists. Add --overwrite to replace it.\n")
    assert run(*again, "--overwrite") == (0, "", "")
    assert geopandas.read_parquet(tmp_path / "out.parquet")["park"].tolist() == ["OAK"]
    run("sql", "SELECT 1 AS a, 2 AS b", "-o", "parts", "--output-option=format=csv", "--output-option=partitionBy=a")
    assert [each.read_text() for each in tmp_path.glob("parts/a=1/*.csv")] == ["2\n"]


def test_a_map_is_saved_with_its_options(run, tmp_path):
    query = ["sql", "SELECT id AS `2020`, ST_Point(id, 2) AS g FROM range(3)", "--output-option"]
    assert run(*query, "column=2020", "--output-option", "basemap=none", "-o", "map.html") == (0, "", "")
    assert "2020" in (tmp_path / "map.html").read_text()
    assert run(*query, "figsize=1,1", "--output-option", "markersize=3", "-o", "map.PNG") == (0, "", "")
    assert (tmp_path / "map.PNG").read_bytes().startswith(b"\x89PNG")
    assert "Did you mean column?" in run(*query, "colum=x", "-o", "other.png")[2]
    assert "must be a number" in run(*query, "alpha=x", "-o", "other.png")[2]
