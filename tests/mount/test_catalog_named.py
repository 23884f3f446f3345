"""catalog:NAME, from PyIceberg's configuration."""

import pytest

from support import cat, folders, jsonl, refusal
from support.scripted_s3 import KEY_ID, SECRET
from support.servers import closed_port

ROWS = "sales/orders/rows.jsonl"
FILE = """\
default-catalog: Prod
catalog:
  other:
    type: glue
  Prod:
    URI: {uri}
    token: right-token
    s3.endpoint: {endpoint}
    s3:
      access-key-id: {key_id}
      secret-access-key: {secret}
"""
SPELLINGS = {
    "plain": lambda text: text.encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "comments": lambda text: ("# ours\n---\n" + text.replace("\n", " # note\n\n")).encode(),
    "quotes": lambda text: text.replace("token: right-token", "'token': \"right-token\"").encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
}


@pytest.fixture
def text(rest, s3):
    rest.tokens = {"right-token"}
    return FILE.format(uri=rest.url, endpoint=s3.url, key_id=KEY_ID, secret=SECRET)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_however_it_was_saved(home, text, orders, spelling):
    (home / ".pyiceberg.yaml").write_bytes(SPELLINGS[spelling](text))
    assert jsonl(cat("catalog:prod", ROWS)) == orders.rows()


def test_the_default_catalog(home, text):
    (home / ".pyiceberg.yaml").write_text(text)
    assert folders("catalog:", "sales") == ["orders"]


def test_the_first_file_found_is_the_only_one_read(home, text, tmp_path):
    places = [tmp_path / "pyiceberg-home", home, tmp_path / "working"]
    settings = {"env": {"PYICEBERG_HOME": str(places[0])}, "cwd": places[2]}
    for folder in places:
        folder.mkdir(exist_ok=True)
        (folder / ".pyiceberg.yaml").write_text(text.replace("right-token", "wrong"))
    for folder in places:
        (folder / ".pyiceberg.yaml").write_text(text)
        assert folders("catalog:prod", "sales", **settings) == ["orders"]
        (folder / ".pyiceberg.yaml").unlink()


def test_variables_beat_the_file_and_options_beat_both(home, text, orders):
    (home / ".pyiceberg.yaml").write_text(text.replace(SECRET, "wrong"))
    env = {"PYICEBERG_CATALOG__PROD__S3__SECRET_ACCESS_KEY": SECRET}
    env["PYICEBERG_CATALOG__PROD__TOKEN"] = "wrong"
    assert "HTTP 401" in refusal("catalog:prod", ROWS, env=env)
    assert jsonl(cat("catalog:prod", ROWS, env=env, options=["token=right-token"])) == orders.rows()


def test_its_secrets_stay_out_of_the_tree(home, text, mount):
    (home / ".pyiceberg.yaml").write_text(text)
    shown = mount("catalog:prod").sh(
        "cat sales/orders/{README,table.json} .icebergfs/* /proc/mounts"
    )
    assert SECRET not in shown
    assert "right-token" not in shown


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("type: dynamodb", "type 'dynamodb' is not supported"),
        ("type: glue", "Glue needs a region"),
        ("type: hive", "needs a uri that starts with one of: thrift:"),
        ("uri: oracle://me:hunter2@127.0.0.1/db", "needs a uri"),
        ("py-catalog-impl: our.Catalog", "'our.Catalog' is not supported"),
        ("token: hunter2", "needs a uri"),
        ("py-catalog-impl: a.RestCatalog\n    list: [1]", "needs a uri"),
        (
            "catalog-impl: a.JdbcCatalog\n    uri: jdbc:h2:mem",
            "needs a uri that starts with one of: postgresql:",
        ),
        ("<<: {token: hunter2}", "line 3: a name must be plain text"),
        ("token: hunter2\x01", "save it as UTF-8"),
        ("token: hunter2\n    token: hunter2", "line 4: this setting is given twice"),
        ("token: 'hunter2", ".pyiceberg.yaml: line 4"),
        ("a: &a\n      b: *a", "too deep"),
    ],
)
def test_what_cannot_be_used_is_named(home, lines, words):
    (home / ".pyiceberg.yaml").write_text(f"catalog:\n  prod:\n    {lines}\n")
    message = refusal("catalog:prod", ROWS)
    assert words in message
    assert "hunter2" not in message


def test_an_unknown_name(home, text):
    assert "no .pyiceberg.yaml" in refusal("catalog:prod", ROWS, cwd=home)
    (home / ".pyiceberg.yaml").write_text("[]")
    assert "expected 'catalog:'" in refusal("catalog:", ROWS)
    (home / ".pyiceberg.yaml").write_text("catalog: {a: b}")
    assert "no such catalog" in refusal("catalog:", ROWS)
    (home / ".pyiceberg.yaml").write_text(text)
    assert "the catalogs are other, prod" in refusal("catalog:dev", ROWS)


@pytest.mark.parametrize(
    "uri",
    [
        "postgresql+psycopg2://me:hunter2?hunter2@{}/db",
        "postgresql://me:hunter2?a=hunter2@{}/db",
        "postgresql://{}/db?password=hunter2@hunter2",
        "postgresql://me:hunter2%00@{}/db",
        "mysql://me:hunter2/hunter2#hunter2@{}/db",
        "jdbc:mysql://{}/db;password=hunter2",
        "jdbc:postgresql:db?password=hunter2",
    ],
)
def test_no_part_of_a_password_is_shown(home, uri):
    with closed_port() as url:
        message = refusal(uri.format(url.removeprefix("http://")), ROWS)
    assert "uri" in message
    assert "hunter2" not in message
