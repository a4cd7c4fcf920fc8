import runpy
import subprocess
import sys
from pathlib import Path

from coconino.catalog import FUNCTIONS

ROOT = Path(__file__).parent.parent


def test_the_reference_pages_are_current():
    for name, text in runpy.run_path(ROOT / "docs/generate.py")["pages"]().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == text, "Run: python docs/generate.py"


def test_every_public_overload_has_an_example():
    public = [function for function in FUNCTIONS.values() if not function.name.startswith("coconino_")]
    assert [str(each) for function in public for each in function.overloads if "sql> " not in each.body.__doc__] == []


def test_the_readme_shows_what_its_example_prints():
    printed = subprocess.run(
        [sys.executable, ROOT / "examples/quickstart.py"], capture_output=True, text=True, check=True
    )
    assert "|" in printed.stdout
    assert printed.stdout.strip() in (ROOT / "README.md").read_text(encoding="utf-8")
