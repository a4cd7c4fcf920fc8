"""Fuzz a session: SQL into the planner, parameter values, joins, files, and the functions that are not scalar."""

import contextlib
import functools
import re
import tempfile
import warnings

from sql_cases import docstring_cases, file_cases

from coconino import SedonaConf, SedonaContext
from coconino.config.parameters import BY_KEY, SPARK_SETTINGS
from coconino.display.tables import cell_text
from coconino.errors import CoconinoError, CoconinoWarning, ConfigurationError, GeometryError
from coconino.spatial import FUNCTIONS
from coconino.spatial.declaration import Role
from fuzz import joins, routes
from fuzz.guards import note
from fuzz.values import WORDS, damaged_text

_SQL_WORDS = re.findall(r"\S+ ", "SELECT FROM WHERE JOIN ON AS NOT NULL * DISTINCT OVER IN AND ALL ? :x `` . :: ")
_SQL_WORDS += [" GROUP BY 1 ", " ORDER BY ", " LATERAL VIEW ", " UNION ", "()", "/*+ BROADCAST( */", " LIMIT -1", "--"]
_SETTING_TEXTS = [
    "true",
    "rtree",
    "LEFT",
    "-1",
    "0",
    "7",
    "10MB",
    "9" * 25,
    "-" + "9" * 25,
    "9" * 5000,
    "4p",
    "all",
    "{code}",
]
_OVER_ALL_ROWS = {"ST_SubDivideExplode": ", 5", "ST_DBSCAN": ", 1, 2, false", "ST_LocalOutlierFactor": ", 2, false"}
_OVER_ALL_ROWS |= {"ST_BinaryDistanceBandColumn": ", 1", "ST_WeightedDistanceBandColumn": ", 2, -2"}
_JOIN = "SELECT count(*) FROM range(9) a JOIN range(9) b ON ST_DWithin(ST_Point(a.id, 0), ST_Point(b.id, 1), 1.5)"


@functools.cache
def _session():
    warnings.simplefilter("ignore", CoconinoWarning)
    warnings.simplefilter("ignore", RuntimeWarning)  # GDAL's
    return SedonaContext.builder().master("local[2]").getOrCreate()


@contextlib.contextmanager
def _fresh_settings():
    try:
        yield _session()
    finally:
        for key in _session().conf.getAll:
            _session().conf.unset(key)


@functools.cache
def _corpus():
    """No query that names a file, since a changed name could be any file's."""
    texts = [re.sub(r"(?m)^--.*", "", case.sql).strip() for case in (*file_cases(), *docstring_cases())]
    return [text for text in texts if "`" not in text and text.upper().startswith(("SELECT", "WITH"))]


def fuzz_sql(rng, count):
    """A query that runs has the columns that it promised, and the same rows with no join indexed."""
    for _ in range(count):
        sql = damaged_text(rng, *rng.choices(_corpus(), k=2), WORDS + _SQL_WORDS)
        note(sql)
        with _fresh_settings() as session:
            try:
                frame = session.sql(sql)
                names, rows = frame.schema.names, frame.limit(5000).collect()
            except CoconinoError:
                continue
            assert all(len(row) == len(names) for row in rows), sql
            if "JOIN" in sql and len(rows) < 5000 and not re.search(r"(?i)rand|limit|collect|generate", sql):
                session.conf.set("sedona.join.optimizationmode", "none")
                with contextlib.suppress(GeometryError):  # from a pair that the index passes over
                    looped = session.sql(sql).collect()
                    assert sorted(map(cell_text, rows)) == sorted(map(cell_text, looped)), sql


def fuzz_parameters(rng, count):
    """A value is refused and changes nothing, or is kept and changes no join's rows."""
    for turn in range(count):
        key = rng.choice([*BY_KEY, *SPARK_SETTINGS])
        text = rng.choice(_SETTING_TEXTS)
        text = damaged_text(rng, text, rng.choice(_SETTING_TEXTS)) if rng.random() < 0.6 else text
        note(key, text)
        with _fresh_settings() as session:
            try:
                session.conf.set(key, text)
            except ConfigurationError:
                assert key not in session.conf.getAll
                continue
            assert session.conf.get(key) == text and repr(SedonaConf(session.conf))
            if turn % 4 == 0:
                if "Threshold" not in key:
                    session.conf.set("sedona.join.autoBroadcastJoinThreshold", -1)
                assert session.sql(_JOIN).collect()[0][0] == 25


def fuzz_joins(rng, count):
    with _fresh_settings() as session:
        joins.make_sides(session, rng, count // 2)
        for condition in rng.sample(joins.CONDITIONS, 5):
            note(condition)
            joins.check_condition(session, rng, condition)
        joins.check_nearest(session, rng, rng.choice(list(joins.NEAREST)))


def fuzz_whole_columns(rng, count):
    """Aggregates, generators and statistics."""
    names = sorted({each.name for each in FUNCTIONS.values() if each.role is not Role.SCALAR} - {"ST_GLocal"})
    with _fresh_settings() as session:
        joins.make_sides(session, rng, count)
        for name in names:
            value = f"{name}(g{_OVER_ALL_ROWS.get(name, '')})"
            value = f"ST_GLocal(r, {value})" if name == "ST_BinaryDistanceBandColumn" else value
            note(value)
            with contextlib.suppress(GeometryError):
                session.sql(f"SELECT {value} FROM a WHERE id % 3 = {rng.randrange(3)}").collect()


def fuzz_routes(rng, count):
    with tempfile.TemporaryDirectory() as folder:
        routes.check_routes(_session(), rng, count, folder)


def fuzz_files(rng, count):
    with tempfile.TemporaryDirectory() as folder:
        routes.check_damaged_files(_session(), rng, count, folder)
