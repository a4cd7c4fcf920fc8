import itertools

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely
import spark_rigs

from coconino import SedonaContext

pytest.register_assert_rewrite("sql_cases")


def pytest_addoption(parser):
    # One engine for each process, because PySpark's functions go to whichever session is active.
    parser.addoption("--engine", choices=["embedded", "spark", "connect"], default="embedded")


def _runs_on(engine, item):
    needs_spark = "spark" in item.fixturenames or item.get_closest_marker("spark")
    if engine == "embedded":
        return not needs_spark
    if not (needs_spark or "sedona" in item.fixturenames):
        return False
    if engine == "connect" and not item.get_closest_marker("connect"):
        return False
    # `@pytest.mark.every(spark=n, connect=m)` keeps every n-th of a parametrised test's cases.
    every = item.get_closest_marker("every")
    return not every or next(iter(item.callspec.indices.values())) % every.kwargs.get(engine, 1) == 0


def pytest_collection_modifyitems(config, items):
    engine = config.getoption("engine")
    items[:] = [item for item in items if _runs_on(engine, item)]


@pytest.fixture
def embedded():
    """The embedded session, which tests share. Its settings are put back afterwards."""
    session = SedonaContext.create(SedonaContext.builder().getOrCreate())
    yield session
    for key in session.conf.getAll:
        session.conf.unset(key)


@pytest.fixture(scope="session")
def spark(request, tmp_path_factory):
    """A SparkSession on a cluster of two executor processes, or on a Spark Connect server."""
    start = spark_rigs.connect if request.config.getoption("engine") == "connect" else spark_rigs.cluster
    with start(tmp_path_factory.mktemp("spark")) as session:
        yield session


@pytest.fixture
def sedona(request):
    """A session of the engine that --engine names."""
    if request.config.getoption("engine") == "embedded":
        yield request.getfixturevalue("embedded")
        return
    session = SedonaContext.create(request.getfixturevalue("spark"))
    before = session.conf.getAll
    yield session
    for key, value in session.conf.getAll.items():
        if key not in before:
            session.conf.unset(key)
        elif value != before[key]:
            session.conf.set(key, before[key])


@pytest.fixture
def make_view(tmp_path):
    """Makes a view from columns of Python values. Those whose names start with `g` hold Shapely geometries."""
    numbers = itertools.count()

    def make(session, name, **columns):
        geometric = [key for key in columns if key.startswith("g")]
        stored = {
            key: pa.array(shapely.to_wkb(list(values) or None, include_srid=True) if len(values) else [], pa.binary())
            if key in geometric
            else values
            for key, values in columns.items()
        }
        path = tmp_path / f"{name}{next(numbers)}.parquet"
        pq.write_table(pa.table(stored), path)
        values = ", ".join(f"ST_GeomFromWKB({key}) AS {key}" if key in geometric else key for key in columns)
        session.sql(f"SELECT {values} FROM parquet.`{path}`").createOrReplaceTempView(name)

    return make
