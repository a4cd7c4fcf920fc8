import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from coconino.cli.completion import SqlCompleter
from coconino.cli.console import Console
from coconino.cli.shell import Shell

CTRL_C, CTRL_D = "\x03", "\x04"


@pytest.fixture
def typed(embedded, capsys, tmp_path, monkeypatch):
    """Types lines into a new shell, and gives its output and its errors."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COCONINO_HISTORY", "history")

    def typed(*lines):
        with create_pipe_input() as keys, create_app_session(keys, DummyOutput()):
            keys.send_text("".join(f"{line}\r" for line in lines) + CTRL_D)
            Shell(Console(embedded, "csv")).run()
        out, err = capsys.readouterr()
        return out, err.splitlines()[1:]

    return typed


def test_a_statement_runs_at_its_semicolon_and_an_error_ends_nothing(typed):
    out, errors = typed(
        "SELECT nope;", f"SELECT 'dropped{CTRL_C}SELECT 'a;", "b' AS text", ";", ".nope", ".rows x", "exit", "SELECT 2;"
    )
    assert out == 'text\n"a;\nb"\n'
    assert [each[:26] for each in errors] == [
        "Error: There is no column ",
        "Error: There is no command",
        "Error: Write .rows N",
    ]


def test_ctrl_c_cancels_only_the_query(typed, embedded, monkeypatch):
    stream = embedded.stream

    def interrupted(query):
        monkeypatch.setattr(embedded, "stream", stream)
        raise KeyboardInterrupt

    monkeypatch.setattr(embedded, "stream", interrupted)
    assert typed("SELECT 1 AS a;", "SELECT 2 AS b;") == ("b\n2\n", ["Cancelled."])


def test_commands_change_how_results_are_printed(typed):
    out, _ = typed(".format vertical", ".rows 1", "SELECT id FROM range(5, 9);")
    assert out.splitlines()[1:] == ["id | 5", "(the first 1 row; .rows 0 shows all)"]


def test_the_history_is_private_and_keeps_no_secret(typed, tmp_path):
    typed(
        "SELECT 'token' AS kept;",
        "set spark.hadoop.fs.s3a.secret.key = hunter2;",
        "SET a=http://me:hunter2@127.0.0.1/;",
        "SELECT 'http://127.0.0.1/a.parquet?signature=hunter2';",
        ".load a.csv password=hunter2",
    )
    kept = (tmp_path / "history").read_text()
    assert [line for line in kept.splitlines() if line.startswith("+")] == ["+SELECT 'token' AS kept;"]
    assert (tmp_path / "history").stat().st_mode & 0o077 == 0


@pytest.mark.connect
def test_completion_knows_what_may_come_next(sedona):
    sedona.sql("SELECT 1 AS plot_id, 2 AS `plot area`").createOrReplaceTempView("plots")
    sedona.sql("SELECT 1 AS plough").createOrReplaceTempView("plovers")
    sedona.sql("SELECT 1 AS hidden_by_an_alias").createOrReplaceTempView("p")
    completer = SqlCompleter(sedona, {".tables": ""})
    for text, expected in {
        "sele|": ["select"],
        "SELECT st_distances|": ["ST_DistanceSphere", "ST_DistanceSpheroid"],
        "SELECT regexp_ex|": ["regexp_extract", "regexp_extract_all"],
        "SELECT * FROM plo|": ["plots", "plovers"],
        "SELECT plo| FROM plovers": ["plough", "plots", "plovers"],
        "SELECT p.| FROM plovers q JOIN plots AS p": ["plot_id", "`plot area`"],
        "SET sedona.join.g|": ["sedona.join.gridtype"],
        ".ta|": [".tables"],
        ".format j|": ["jsonl"],
        "SELECT coconino_|": [],
    }.items():
        document = Document(text.replace("|", ""), text.index("|"))
        assert [each.text for each in completer.get_completions(document, CompleteEvent())] == expected
    for name in ("plots", "plovers", "p"):
        sedona.catalog.dropTempView(name)
