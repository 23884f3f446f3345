"""Where S3's keys come from, and that they show up nowhere."""

import json
import sys
from pathlib import Path

import pytest

from support import cat, jsonl, refusal, run
from support.mounting import shell, unmount
from support.scripted import signer
from support.scripted_fixtures import ORDERS
from support.scripted_s3 import KEY_ID, SECRET


@pytest.fixture
def used_key(s3, orders):
    """used_key(*options, **variables) reads the table, and gives the one key that signed."""
    for name in ("option", "client", "variable", "default", "work", "process"):
        s3.keys[name] = (f"{name}-secret", None)

    def read(*options, **variables):
        options = [f"s3.endpoint={s3.url}", *options]
        s3.requests.clear()
        assert jsonl(cat(ORDERS, "rows.jsonl", options=options, env=variables)) == orders.rows()
        (key_id,) = {signer(request)[0] for request in s3.requests}
        return key_id

    return read


def write_aws_file(home, name, text):
    (home / ".aws").mkdir(exist_ok=True)
    (home / ".aws" / name).write_text(text)


def section(title, name):
    return f"[{title}]\naws_access_key_id = {name}\naws_secret_access_key = {name}-secret\n"


def key_options(family, name):
    return [f"{family}.access-key-id={name}", f"{family}.secret-access-key={name}-secret"]


def test_options_then_variables_then_profiles(used_key, home):
    write_aws_file(home, "credentials", section("default", "default"))
    write_aws_file(home, "config", section("profile work", "work"))
    variables = {"AWS_ACCESS_KEY_ID": "variable", "AWS_SECRET_ACCESS_KEY": "variable-secret"}
    client = key_options("client", "client")
    assert used_key(*key_options("s3", "option"), *client, **variables) == "option"
    assert used_key(*client, **variables) == "client"
    assert used_key("s3.profile-name=work", **variables) == "work"
    assert used_key(AWS_PROFILE="work", **variables) == "variable"
    assert used_key(AWS_PROFILE="work") == "work"
    assert used_key() == "default"


def test_a_session_token_stays_with_its_keys(used_key, s3):
    s3.keys["variable"] = ("variable-secret", "token/+=")
    variables = {"AWS_ACCESS_KEY_ID": "variable", "AWS_SECRET_ACCESS_KEY": "variable-secret"}
    variables["AWS_SESSION_TOKEN"] = "token/+="
    assert used_key(**variables) == "variable"
    assert used_key(*key_options("s3", "option"), **variables) == "option"


def test_anonymous_access(used_key, s3):
    assert "no keys were found" in refusal(ORDERS, "rows.csv", options=[f"s3.endpoint={s3.url}"])
    s3.public = True
    assert used_key() == ""
    assert used_key(*key_options("s3", "option"), "s3.anonymous=true") == ""


def test_the_endpoint_from_a_variable(s3, orders):
    env = {"AWS_ENDPOINT_URL_S3": s3.url, "AWS_ACCESS_KEY_ID": KEY_ID}
    env["AWS_SECRET_ACCESS_KEY"] = SECRET
    assert jsonl(cat(ORDERS, "rows.jsonl", env=env)) == orders.rows()


def test_a_process_gives_keys_and_new_ones_when_they_lapse(s3, orders, home, mount):
    def hand_out(name):
        s3.keys[name] = (f"{name}-secret", f"{name}-token")
        keys = {"AccessKeyId": name, "SecretAccessKey": f"{name}-secret"}
        more = {"Version": 1, "SessionToken": f"{name}-token", "Expiration": "2999-01-01T00:00:00Z"}
        (home / "the keys").write_text(json.dumps(keys | more))

    command = f'echo >>{home}/runs; cat "{home}/the keys"'
    write_aws_file(home, "config", f"[default]\ncredential_process = {command}\n")
    hand_out("first")
    mounted = mount(ORDERS, f"s3.endpoint={s3.url}")
    s3.expired.add("first")
    hand_out("second")
    assert mounted.jsonl("rows.jsonl") == orders.rows()
    assert (home / "runs").read_text() == "\n\n"


@pytest.mark.parametrize(
    ("profile", "words"),
    [
        ("credential_process = echo hunter2; exit 3", "status 3"),
        ("credential_process = echo hunter2", "printed no JSON"),
        (f"credential_process = {sys.executable} -c 'print(\"hunter2\" * 99999)'", "limit"),
        ("aws_secret_access_key = hunter2", "access key id is missing"),
    ],
)
def test_a_profile_that_gives_no_keys(s3, orders, home, profile, words):
    write_aws_file(home, "config", f"[default]\n{profile}\n")
    message = refusal(ORDERS, "rows.csv", options=[f"s3.endpoint={s3.url}"])
    assert words in message
    assert "hunter2" not in message
    assert not s3.requests


@pytest.mark.parametrize(("size", "words"), [(None, "Is a directory"), (5 << 20, "past the limit")])
def test_a_settings_file_that_cannot_be_read(s3, home, size, words):
    if size:
        (home / "config").write_bytes(b"#" * size)
    else:
        (home / "config").mkdir()
    message = refusal(ORDERS, "rows.csv", options=s3.options, env={"AWS_CONFIG_FILE": "~/config"})
    assert f"{home}/config: " in message
    assert words in message


def test_a_relative_file_is_found_after_the_mount_has_left_the_folder(rest, s3, orders, home, fuse):
    s3.keys["default"] = ("default-secret", None)
    (home / "keys").write_text(section("default", "default"))
    (home / "mnt").mkdir()
    env = {"AWS_SHARED_CREDENTIALS_FILE": "keys", "AWS_ENDPOINT_URL": s3.url}
    try:
        assert run(rest.url, "mnt", env=env, cwd=home).returncode == 0
        assert jsonl(shell("cat mnt/sales/orders/rows.jsonl", home).encode()) == orders.rows()
    finally:
        unmount(home / "mnt")


@pytest.mark.parametrize("proxy", ["ftp://me:hunter2@127.0.0.1", "http://me:hunter2@127.0.0.1:x"])
def test_a_bad_proxy_is_not_quoted(s3, proxy):
    options = [*s3.options, "http.retries=0", f"http.proxy={proxy}"]
    message = refusal(ORDERS, "rows.csv", options=options)
    assert "Unsupported proxy" in message
    assert "hunter2" not in message


def test_an_unknown_profile(s3):
    assert "'nope'" in refusal(ORDERS, "rows.csv", options=[*s3.options, "s3.profile-name=nope"])


def test_a_token_cannot_add_a_header(s3, orders):
    env = {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET}
    env["AWS_SESSION_TOKEN"] = "hunter2\r\nX-More: 1"
    message = refusal(ORDERS, "rows.csv", options=[f"s3.endpoint={s3.url}"], env=env)
    assert "line break" in message
    assert "hunter2" not in message
    assert not s3.requests


def test_secrets_show_nowhere(s3, orders, mount):
    """Not even when the server repeats them."""
    s3.keys[KEY_ID] = (SECRET, "session-token-of-the-user")
    options = [*s3.options, "s3.session-token=session-token-of-the-user"]
    mounted = mount(ORDERS, *options)
    s3.expired.add(KEY_ID)
    with pytest.raises(PermissionError):
        mounted.read("rows.csv")
    assert "The token (hidden) has expired" in mounted.errors()
    shown = mounted.sh("cat .icebergfs/* README table.json") + mounted.log()
    shown += Path("/proc/mounts").read_text() + refusal(ORDERS, "rows.csv", options=options)
    shown += run("--ls", f"s3://{KEY_ID}:{SECRET}@lake/x", "-o", f"s3.endpoint={s3.url}").stderr
    assert SECRET not in shown
    assert "session-token-of-the-user" not in shown
