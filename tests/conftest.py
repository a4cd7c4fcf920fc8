import itertools

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely

from coconino import SedonaContext


@pytest.fixture
def embedded():
    """The embedded session, which tests share. Its settings are put back afterwards."""
    session = SedonaContext.create(SedonaContext.builder().getOrCreate())
    yield session
    for key in session.conf.getAll:
        session.conf.unset(key)


@pytest.fixture
def sedona(embedded):
    """A session of each engine in turn."""
    return embedded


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
