"""Nothing is lost between the text of a query and the engine, and what Spark refuses in analysis is refused clearly."""

import importlib.machinery
import re
import runpy

import pytest
from fuzz_statements import faults
from spark_record import VIEWS

from coconino import functions
from coconino.errors import AnalysisException, ConfigurationError, ParseException, without_credentials
from coconino.sql.builtin_calls import PLAIN_CALLS, spelled
from coconino.sql.dialect.parsing import SPARK, parse
from coconino.sql.function_names import BUILT_IN

ROWS = "FROM VALUES (1, 2, named_struct('a', 3), DATE '2020-01-01', map('m', 4)) AS t(k, v, s, d, m)"
OWN_SYNTAX = {"and", "or", "not", "div", "like", "ilike", "between", "collate", "trim", "struct"}
WITH_UNIT = {"date_add", "dateadd", "date_diff", "datediff", "timestampadd", "timestampdiff"}


def test_every_call_is_written_with_its_name_and_all_its_arguments():
    for name in sorted(BUILT_IN - OWN_SYNTAX - WITH_UNIT):
        for count in range(5):
            text = f"{name}({', '.join('abcd'[:count])})"
            node = parse(f"SELECT {text}").expressions[0]
            assert node.sql(SPARK).lower() == text or text == "extract(a, b)"
            assert type(node) not in PLAIN_CALLS or (spelled(node)[0], len(spelled(node)[1])) == (name, count)


@pytest.mark.parametrize(
    ("text", "value", "kind"),
    [
        ("date'2024-03-25'::string", "2024-03-25", "string"),
        ("-1::string", "-1", "string"),
        ("-128Y", -128, "tinyint"),
        ("1e3-2", 998.0, "double"),
        ("+'1'", 1.0, "double"),
        ("2 ^ 3 & 1 | 8", 11, "int"),
        ("1 | 2 << 1", 5, "int"),
        ("'it''s' \" so\"", "it's so", "string"),
        ("transform(array(1), X -> x + 1)", [2], "array<int>"),
        ("string(DATE '2024-01-03' - INTERVAL 1 DAY 24 HOURS)", "2024-01-01 00:00:00", "string"),
    ],
)
def test_an_expression_is_read_as_spark_reads_it(embedded, text, value, kind):
    frame = embedded.sql(f"SELECT {text}")
    assert (frame.first()[0], frame.dtypes[0][1]) == (value, kind)


@pytest.mark.parametrize(
    "text", ["abs(1,)", "concat('a',,'b')", "128Y", "1e999", "1" * 39, "1.5L", "array[1]", "1 ?? 2"]
)
def test_what_spark_cannot_parse_is_refused(embedded, text):
    with pytest.raises(AnalysisException):
        embedded.sql(f"SELECT {text}")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("k AS x, x + 1", ["x", "(lateralAliasReference(x) + 1)"]),
        ("d + 1, d - INTERVAL 1 DAY", ["date_add(d, 1)", "date_add(d, (- extractansiintervaldays(INTERVAL '1' DAY)))"]),
        ("2 * INTERVAL 1 DAY 2 HOURS, DATE '2020-1-2'", ["(INTERVAL '1 02' DAY TO HOUR * 2)", "DATE '2020-01-02'"]),
        ("abs(t.s.a), s['a'], m['m'], int(k + v)", ["abs(s.a)", "s.a", "m[m]", "(k + v)"]),
        ("explode(m)", ["key", "value"]),
        ("inline(array(s))", ["a"]),
        ("EXISTS (SELECT 1 WHERE k = 1), (k, 1)", ["exists(k)", "named_struct(k, k, col2, 1)"]),
    ],
)
def test_a_column_without_an_alias_has_sparks_name(embedded, text, names):
    assert embedded.sql(f"SELECT {text} {ROWS}").columns == names


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("k, v {} GROUP BY k", "column v is not in GROUP BY"),
        ("k, count(*) {}", "column k stands beside an aggregate"),
        ("count(*) {} GROUP BY k + 1 HAVING k > 0", "column k is not in GROUP BY"),
        ("sum(max(v)) {}", "sum cannot take another aggregate"),
        ("k {} WHERE sum(v) > 1", "WHERE cannot hold an aggregate"),
        ("k {} WHERE rank() OVER (ORDER BY v) = 1", "WHERE cannot hold a window function"),
        ("sum(v) {} GROUP BY 1", "GROUP BY cannot hold an aggregate"),
        ("rank() {}", "needs OVER"),
        ("sum(v) OVER w {}", "no window w"),
        ("k {} ORDER BY -1", "Position -1"),
        ("DISTINCT k {} ORDER BY v", "not by v"),
        ("explode(array(k)) + 1 {}", "whole item"),
        ("(SELECT 1, 2) {}", "needs one column"),
        ("k {} UNION SELECT 1, 2", "1 and 2 columns"),
        ("* FROM VALUES (1, 2), (3)", "needs 2 values"),
    ],
)
def test_analysis_names_the_cause(embedded, text, message):
    with pytest.raises(AnalysisException, match=message):
        embedded.sql(f"SELECT {text.format(ROWS)}")


def test_a_key_may_be_written_in_other_words(embedded):
    query = f"SELECT 1 + k, (v) < 3, ucase('a' || k) {ROWS} GROUP BY k + 1, 3 > v, upper('a' || k)"
    assert embedded.sql(query).collect() == [(2, True, "A1")]


def test_a_star_stands_for_arguments(embedded):
    (row,) = embedded.sql(
        "SELECT struct(*), array(t.*, 3), count(DISTINCT *) FROM VALUES (1, 2) t(k, v) GROUP BY ALL"
    ).collect()
    assert (row[0].asDict(), row[1], row[2]) == ({"k": 1, "v": 2}, [1, 2, 3], 1)


def test_variables_are_filled_in_and_arguments_stay_text(sedona):
    sedona.conf.set("place", "${kind}s")
    sedona.conf.set("kind", "shop")
    query = "SELECT '${place} ${spark:kind}${unset} ${other:kind}', :text, ST_X(ST_Point(1, 2))"
    assert sedona.sql(query, {"text": "${kind}"}).first()[:2] == ("shops shop ${other:kind}", "${kind}")
    assert sedona.sql("SELECT '${{kind}}', {text}, ST_X(ST_Point(1, 2))", text="${kind}").first()[:2] == (
        "shop",
        "${kind}",
    )
    assert sedona.range(1).selectExpr("ST_AsText(ST_Point(length('${kind}'), 0))").first()[0] == "POINT (4 0)"
    sedona.conf.set("spark.sql.variable.substitute", "false")
    assert sedona.sql("SELECT '${kind}', ST_X(ST_Point(1, 2))").first()[0] == "${kind}"


def test_a_variable_of_the_environment_is_filled_in(embedded, monkeypatch):
    monkeypatch.setenv("COCONINO_PLACE", "Page")
    assert embedded.sql("SELECT '${env:COCONINO_PLACE} ${env:COCONINO_NONE}'").first()[0] == "Page ${env:COCONINO_NONE}"
    assert embedded.range(1).select(functions.lit("${env:COCONINO_PLACE}")).first()[0] == "${env:COCONINO_PLACE}"


def test_a_variable_cannot_hold_itself(embedded):
    embedded.conf.set("loop", "x${loop}")
    with pytest.raises(AnalysisException, match="loop is defined in terms of itself"):
        embedded.sql("SELECT '${loop}'")


def test_settings_for_quotes_are_followed(embedded):
    embedded.sql("SET spark.sql.parser.escapedStringLiterals=true")
    embedded.sql("SET spark.sql.ansi.doubleQuotedIdentifiers=true")
    frame = embedded.sql(r"""SELECT '\d' AS "a b", {text} AS b""", text="\\'")
    assert frame.first().asDict() == {"a b": r"\d", "b": "\\'"}
    assert frame.where(r""""a b" = '\d'""").count() == 1


def test_a_setting_that_only_spark_follows_is_refused(embedded):
    with pytest.raises(ConfigurationError, match="groupByOrdinal"):
        embedded.sql("SET spark.sql.groupByOrdinal=false")


@pytest.mark.parametrize("piece", ["1", "1.", "a", " ", "${", "/*", "''", "\\\\", "?", "//"])
def test_a_long_literal_is_read(embedded, piece):
    """At this length a pattern that is quadratic would not end."""
    text = piece * 200_000
    expected = len(re.sub(r"(['\\])\1", r"\1", text))
    assert embedded.sql(f"SELECT length('{text}') AS n").first()[0] == expected
    assert without_credentials(text) == text


def test_a_long_number_is_refused():
    with pytest.raises(ParseException, match="out of the range"):
        parse(f"SELECT {'1' * 200_000}")


def test_no_mutated_statement_ends_in_a_raw_error(embedded):
    try:
        assert faults(embedded, seed=1, count=600) == {}
    finally:
        for name in VIEWS:
            embedded.catalog.dropTempView(name)


def test_sqlglots_compiled_build_is_refused_with_the_remedy(monkeypatch):
    monkeypatch.setattr("sqlglot.parser.__file__", f"parser{importlib.machinery.EXTENSION_SUFFIXES[0]}")
    with pytest.raises(ConfigurationError, match="pip uninstall sqlglotc"):
        runpy.run_module("coconino.sql.dialect.__init__")
