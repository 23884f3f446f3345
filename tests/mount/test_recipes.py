"""Each recipe of docs/recipes.md gives, on the demo table, what the page says that it does."""

import json
import re
import shlex
import shutil
import sys
from datetime import UTC, datetime

import pytest

from support.samples import DEMO, need

PAGE = (DEMO.parents[1] / "recipes.md").read_text()
RECIPES = dict(re.findall(r"^```console\n\$ ([^\n]+)\n(.+?)^```$", PAGE, re.MULTILINE | re.DOTALL))
SESSIONS = re.findall(r"^```pycon\n(>>> import (\w+)\n.+?)^```$", PAGE, re.MULTILINE | re.DOTALL)
BACKUP_MS = datetime(2026, 12, 22, 9, tzinfo=UTC).timestamp() * 1000


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lake")
    for name in ("orders", "backup"):
        shutil.copytree(DEMO, folder / name)
    for path in folder.glob("backup/metadata/*.metadata.json"):
        if json.loads(path.read_bytes())["last-updated-ms"] > BACKUP_MS:
            path.unlink()
    return folder


def test_every_block_is_a_recipe():
    assert len(RECIPES) + len(SESSIONS) == PAGE.count("```") / 2
    assert len(RECIPES) == PAGE.count("\n$ ") > 0
    assert {library for _, library in SESSIONS} == {"duckdb", "pandas", "polars"}


@pytest.mark.parametrize("command", RECIPES)
def test_recipe(mount, lake, command):
    need("jq")
    m = mount(lake)
    assert m.sh(f"cd orders && {command}") == RECIPES[command]
    assert m.errors() == ""


@pytest.mark.parametrize(("session", "library"), SESSIONS, ids=[name for _, name in SESSIONS])
def test_python_recipe(mount, lake, tmp_path, session, library):
    pytest.importorskip(library)
    (tmp_path / "session").write_text(session)
    command = shlex.join([sys.executable, "-m", "doctest", str(tmp_path / "session")])
    mount(lake).sh(f"cd orders && {command} >&2")


def test_the_story_that_the_demo_tells(mount):
    story = DEMO.with_name("try").read_text().partition("Try, in that folder:")[2]
    m, commands = mount(DEMO), re.findall(r"^  ([a-z].*)", story, re.MULTILINE)
    told = [m.sh(command) for command in commands]
    assert len(told) == 6
    assert "UPDATE\t4250\tamount\t112.00\t0.00\n" in told[1]
    assert "false" in told[3]
    assert all(text.count("\n") > 1 for text in told)
