"""Each command of docs/recipes.md gives, on the demo table, what the page says that it does."""

import re

import pytest

from support.samples import DEMO, need

PAGE = (DEMO.parents[1] / "recipes.md").read_text()
RECIPES = dict(re.findall(r"^```console\n\$ ([^\n]+)\n(.+?)^```$", PAGE, re.MULTILINE | re.DOTALL))


def test_every_block_is_a_recipe():
    assert len(RECIPES) == PAGE.count("```") / 2 == PAGE.count("\n$ ") > 0


@pytest.mark.parametrize("command", RECIPES)
def test_recipe(mount, command):
    need("jq")
    m = mount(DEMO)
    assert m.sh(command) == RECIPES[command]
    assert m.errors() == ""
