import io
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import pytest

from coconino.display import progress
from coconino.errors import ConfigurationError, ExecutionError

EAGER = "spark.sql.repl.eagerEval"
HOSTILE = "<script>alert(1)</script> & $x$"


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Cell(io.StringIO):
    __module__ = "ipykernel.iostream"


@pytest.fixture
def displayed(monkeypatch):
    """What IPython is asked to show, in order."""
    from IPython.core import display_functions
    from IPython.core.interactiveshell import InteractiveShell

    bundles = []
    monkeypatch.setattr(InteractiveShell, "initialized", lambda: True)
    monkeypatch.setattr(display_functions, "publish_display_data", lambda data, **_: bundles.append(data))
    return bundles


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(progress, "DELAY", 0)
    monkeypatch.setattr(progress, "_INTERVAL", 0.005)
    monkeypatch.setenv("TERM", "xterm")


def slow_query(session):
    session.udf.register("nap", lambda value: time.sleep(0.05) or value, "bigint")
    assert session.sql("SELECT nap(id) FROM range(1)").collect() == [(0,)]


def cells(page, tag):
    return [each.text for each in ElementTree.fromstring(page.replace("<br>", "<br/>")).iter(tag)]


def test_a_long_query_draws_its_share_in_a_terminal_and_wipes_it(embedded, impatient, monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    assert embedded.sql("SELECT count(*) FROM range(6000000) WHERE sin(id) > 2").first()[0] == 0
    *bars, wiped, rest = terminal.getvalue().split("\r")
    assert any("#" in bar and "%" in bar for bar in bars)
    assert (wiped.strip(), rest) == ("", "")
    assert len(wiped) >= len(bars[-1].rstrip())


def test_no_bar_is_drawn_where_it_is_not_wanted(embedded, impatient, monkeypatch):
    monkeypatch.setattr(sys, "stderr", log := io.StringIO())
    slow_query(embedded)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with ThreadPoolExecutor(1) as other:
        other.submit(slow_query, embedded).result()
    embedded.conf.set("spark.ui.showConsoleProgress", False)
    slow_query(embedded)
    embedded.conf.unset("spark.ui.showConsoleProgress")
    monkeypatch.setattr(progress, "DELAY", 600)
    slow_query(embedded)
    assert log.getvalue() == terminal.getvalue() == ""


def test_a_notebook_gets_a_bar_that_goes_away(embedded, impatient, displayed, monkeypatch):
    monkeypatch.setattr(sys, "stderr", Cell())
    slow_query(embedded)
    assert "<progress" in displayed[-2]["text/html"]
    assert displayed[-1]["text/html"] == ""


def test_a_repr_runs_nothing_unless_asked(embedded):
    frame = embedded.sql("SELECT id, raise_error('it ran') AS `<b>` FROM range(3)")
    assert cells(frame._repr_html_(), "th") == ["id", "<b>"]
    assert repr(frame).startswith("DataFrame[id: bigint")
    embedded.conf.set(f"{EAGER}.enabled", True)
    with pytest.raises(ExecutionError, match="it ran"):
        repr(frame)
    with pytest.raises(ConfigurationError, match="0 or more"):
        embedded.conf.set(f"{EAGER}.maxNumRows", -1)


@pytest.mark.connect
def test_eager_evaluation_shows_wkt_and_keeps_text_as_text(sedona):
    for key, value in {"enabled": "true", "maxNumRows": "2", "truncate": "0"}.items():
        sedona.conf.set(f"{EAGER}.{key}", value)
    page = sedona.sql("SELECT ST_Point(id, 2) AS g, ? AS note FROM range(3) ORDER BY id", [HOSTILE])._repr_html_()
    assert cells(f"<div>{page}</div>", "td") == ["POINT (0 2)", HOSTILE, "POINT (1 2)", HOSTILE]
    assert "only showing top 2 rows" in page


def test_a_notebook_runs_a_query_once_for_both_forms(embedded, displayed, monkeypatch):
    from IPython.core.formatters import DisplayFormatter

    calls = []
    embedded.udf.register("noted", lambda value: calls.append(value) or value, "bigint")
    frame = embedded.sql("SELECT noted(id) AS n FROM range(7, 8)")
    displayed.append(DisplayFormatter().format(frame)[0])
    assert calls == []
    monkeypatch.setattr(sys, "stdout", cell := Cell())
    frame.show()
    embedded.conf.set(f"{EAGER}.enabled", True)
    displayed.append(DisplayFormatter().format(frame)[0])
    assert calls == [7, 7]
    assert [cells(each["text/html"], "td") for each in displayed] == [[], ["7"], ["7"]]
    assert "|  7|" in displayed[-1]["text/plain"]
    assert cell.getvalue() == ""
