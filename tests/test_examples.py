"""Each script under examples runs unchanged on the engine under test. Expected rows are model-labelled."""

import math
import runpy
from pathlib import Path

import pytest

from coconino.api.context import Builder


@pytest.fixture
def run(sedona, monkeypatch):
    monkeypatch.setattr(Builder, "getOrCreate", lambda self: sedona)
    return lambda name: runpy.run_path(Path(__file__).parent.parent / "examples" / f"{name}.py")


def test_vehicle_tracks(run):
    bus = [("bus", "D0", 900), ("bus", "D1", 700)]
    van = [("van", "D0", 900), ("van", "D1", 1000), ("van", "D2", 1000), ("van", "D3", 700)]
    assert run("vehicle_tracks")["report"].collect() == bus + van


def test_flooded_parcels(run):
    # The plain covers y from 80 to 140: 15 m of one 90 m wide plot, and 35 m of the next.
    assert run("flooded_parcels")["report"].collect() == [("Ames", 4, 9000), ("Begay", 2, 4500)]


def test_store_catchments(run):
    def metres(a, b):
        (x1, y1), (x2, y2) = (map(math.radians, (each.x, each.y)) for each in (a, b))
        half = math.sin((y2 - y1) / 2) ** 2 + math.cos(y1) * math.cos(y2) * math.sin((x2 - x1) / 2) ** 2
        return 2 * 6371008 * math.asin(math.sqrt(half))

    script = run("store_catchments")
    stores = script["stores"].collect()
    spend = {store.store: 0 for store in stores}
    for customer in script["customers"].collect():
        distance, name = min((metres(customer.home, store.site), store.store) for store in stores)
        spend[name] += customer.spend * (distance < 3000)
    assert {row.store: row.own_spend for row in script["report"].collect()} == spend
