import csv
import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
import shapely
from matplotlib.image import imread

from coconino import SedonaContext
from coconino.cli import main
from coconino.spatial import FUNCTIONS

ROOT = Path(__file__).parent.parent


def test_the_reference_pages_are_current():
    for name, text in runpy.run_path(ROOT / "docs/generate.py")["pages"]().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == text, "Run: python docs/generate.py"


def test_every_public_overload_has_an_example():
    public = [function for function in FUNCTIONS.values() if not function.name.startswith("coconino_")]
    assert [str(each) for function in public for each in function.overloads if "sql> " not in each.body.__doc__] == []


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A working directory that has the examples' data."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    SedonaContext.builder().getOrCreate().stop()


def test_the_readmes_command_is_the_example_and_draws_the_map_that_it_shows(clone, capsys):
    written = re.search(r"^coconino (sql .*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.S | re.M)[1]
    listing, drawing = (command[2:] for command in runpy.run_path(ROOT / "dev.py")["TASKS"]["example"][1])
    assert " ".join(shlex.split(written)).split() == " ".join(drawing).split()

    assert main([*listing, "--max-rows", "0", "--format", "jsonl"]) == 0
    counts = {row["name"]: row["airports"] for row in map(json.loads, capsys.readouterr().out.splitlines())}
    places = csv.DictReader((clone / "examples/data/airports.csv").read_text(encoding="utf-8").splitlines())
    x, y = np.array([(each["lon"], each["lat"]) for each in places], float).T
    states = json.loads((clone / "examples/data/states.geojson").read_bytes())["features"]
    assert counts == {
        each["properties"]["name"]: shapely.contains_xy(shapely.geometry.shape(each["geometry"]), x, y).sum()
        for each in states
    }

    assert main(drawing) == 0
    drawn, shown = imread(clone / "map.png"), imread(ROOT / "docs/map.png")
    # Versions of matplotlib set text a little differently, so only the overall colour must agree.
    assert drawn.mean(axis=(0, 1)) == pytest.approx(shown.mean(axis=(0, 1)), abs=0.01)


def test_the_readme_shows_what_the_quickstart_prints():
    printed = subprocess.run(
        [sys.executable, ROOT / "examples/quickstart.py"], capture_output=True, text=True, check=True
    )
    assert "|" in printed.stdout
    assert printed.stdout.strip() in (ROOT / "README.md").read_text(encoding="utf-8")


USE_OF_THE_RECIPES = """
import geopandas, shapely
from coconino import SedonaContext, functions as F
from coconino.spatial.topics.circles import Circle

sedona = SedonaContext.builder().getOrCreate()
frame = sedona.createDataFrame([(shapely.Polygon([(0, 0), (2, 0), (0, 2)]), "79927398713")], ["g", "card"])
assert frame.select(F.ST_BoxFill("g"), F.luhn_check("card")).collect() == [(0.5, True)]
assert sedona.sql("SELECT luhn_check('79927398710'), luhn_check(NULL)").collect() == [(False, None)]

frame.write.save("a.gml", singleFile=True)
assert geopandas.read_file("a.gml").area[0] == sedona.read.load("a.gml").selectExpr("ST_Area(geometry)").first()[0] == 2

circles = sedona.sql("SELECT ST_Circle(1, 2, 3) AS c").union(sedona.createDataFrame([(Circle(4, 5, 6),)], "c circle"))
assert circles.dtypes == [("c", "circle")] and circles.collect() == [((1, 2, 3),), ((4, 5, 6),)]
circles.show()
"""


def test_the_recipes_for_contributors_work_as_written(tmp_path):
    package = shutil.copytree(ROOT / "src/coconino", tmp_path / "coconino")
    recipes = re.findall(r"```python\n# ([\w/]+\.py).*?\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text("utf-8"), re.S)
    for name, code in recipes:
        with (package / name).open("a", encoding="utf-8") as file:
            file.write(code)
    command, variables = [sys.executable, "-c", USE_OF_THE_RECIPES], os.environ | {"PYTHONPATH": str(tmp_path)}
    ran = subprocess.run(command, cwd=tmp_path, env=variables, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert "CIRCLE(1.0 2.0, 3.0)" in ran.stdout


def test_the_architecture_page_has_the_enforced_layers_and_real_paths():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    contract = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["importlinter"]["contracts"][0]
    rows = re.findall(r"(?m)^\| (`.*?`) \|", page.partition("## Layers")[2].partition("\n## ")[0])
    assert [row.replace("`", "").replace(",", " |") for row in reversed(rows)] == contract["layers"][1:]
    assert [path for path in re.findall(r"`(\w+/[\w/.]+)`", page) if not (ROOT / "src/coconino" / path).exists()] == []
