"""AWS's roles, web identities, containers, instances and logins. Every server is on loopback."""

import errno
import json
import os
import pty
import select
import shlex
import subprocess
import time
from unittest import mock

import pytest

from support import cat, folders, jsonl, refusal, run
from support.mounting import binary, environment, shell, unmount
from support.samples import need
from support.scripted import Reply, make_certificate, reply_with, signer
from support.scripted_aws import POD_TOKEN, ROLES, WEB_TOKEN, ScriptedAws, arn, form_of, sts_error
from support.scripted_fixtures import IMPATIENT, ORDERS
from support.scripted_metastores import REGION, ScriptedGlue
from support.scripted_rest import ScriptedRest

INSTANCE = "instance-credentials"
SSO = "sso_account_id = 1\nsso_role_name = Reader\n"
VARIABLES = {"AWS_ACCESS_KEY_ID": "variable", "AWS_SECRET_ACCESS_KEY": "hunter2/variable"}


def keys(name):
    return f"aws_access_key_id = {name}\naws_secret_access_key = hunter2/{name}\n"


def role(name, **more):
    return "".join(f"{key} = {value}\n" for key, value in ({"role_arn": arn(name)} | more).items())


class User:
    """Someone with a home, whose variables lead to the scripted servers alone."""

    def __init__(self, home, s3, aws, orders):
        self.home, self.s3, self.aws, self.orders = home, s3, aws, orders
        self.options = [f"s3.endpoint={s3.url}", *IMPATIENT]
        (home / ".aws").mkdir()
        (home / "token").write_text(WEB_TOKEN)
        self.eks = {"AWS_WEB_IDENTITY_TOKEN_FILE": f"{home}/token", "AWS_ROLE_ARN": arn("pod")}
        self.container = {
            "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{aws.url}/pod",
            "AWS_CONTAINER_AUTHORIZATION_TOKEN": POD_TOKEN,
        }
        for name in ("variable", "credentials", "config", "option"):
            s3.keys[name] = (f"hunter2/{name}", None)
        self.install_cli(self.printer("cli"))

    def write(self, file, default="", **others):
        kind = "profile " if file == "config" else ""
        text = "".join(f"[{kind}{name}]\n{lines}\n" for name, lines in others.items())
        (self.home / ".aws" / file).write_text(f"[default]\n{default}\n{text}")

    def printer(self, name):
        return f"echo {shlex.quote(json.dumps(self.aws.issue(name)))}"

    def install_cli(self, script):
        (self.home / "aws").write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" >~/arguments\n{script}\n')
        (self.home / "aws").chmod(0o755)

    def identity(self, *options, **variables):
        """Who reads the table."""
        self.s3.requests.clear()
        rows = cat(ORDERS, "rows.jsonl", options=[*self.options, *options], env=variables)
        assert jsonl(rows) == self.orders.rows()
        (key_id,) = {signer(request)[0] for request in self.s3.requests}
        return key_id.partition(".")[0]

    def refusal(self, *options, **variables):
        message = refusal(ORDERS, "rows.csv", options=[*self.options, *options], env=variables)
        assert "hunter2" not in message
        return message


@pytest.fixture
def aws(serve, s3, monkeypatch):
    server = serve(ScriptedAws(s3.keys))
    monkeypatch.setenv("AWS_ENDPOINT_URL_STS", server.url)
    monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", server.url)
    monkeypatch.delenv("AWS_EC2_METADATA_DISABLED")
    return server


@pytest.fixture
def user(home, s3, aws, orders, monkeypatch):
    monkeypatch.setenv("PATH", f"{home}:{os.environ['PATH']}")
    return User(home, s3, aws, orders)


def test_the_order_is_botocores(user):
    """Everything is set up, and the winner is taken away each time."""
    botocore = pytest.importorskip("botocore.session")
    variables = VARIABLES | user.eks | user.container | {"AWS_DEFAULT_REGION": "us-east-1"}
    config = [role("reader", source_profile="base"), SSO, "login_session = me\n"]
    config += [f"credential_process = {user.printer('process')}\n", keys("config")]

    def winner():
        user.write("config", "".join(config), base=keys("config"))
        ours = user.identity(INSTANCE, **variables)
        if ours != "cli":
            with mock.patch.dict(os.environ, variables):
                theirs = botocore.Session().get_credentials().access_key
            assert ours == theirs.partition(".")[0]
        return ours

    def unset(names):
        for name in names:
            del variables[name]

    user.write("credentials", keys("credentials"))
    assert winner() == "variable"
    unset(VARIABLES)
    assert winner() == "reader-by-config"
    config.pop(0)
    assert winner() == "pod-by-web"
    unset(user.eks)
    assert winner() == "cli"
    config.pop(0)
    assert winner() == "credentials"
    user.write("credentials")
    for name in ("cli", "process", "config"):
        assert winner() == name
        config.pop(0)
    assert winner() == "container"
    unset(user.container)
    assert winner() == "instance"


class TestFiles:
    def test_a_stale_token_does_not_join_the_other_file_s_keys(self, user):
        user.write("config", f"{keys('config')}aws_session_token = stale")
        user.write("credentials", keys("credentials"))
        assert user.identity() == "credentials"

    @pytest.mark.parametrize(
        "text",
        [
            "aws_access_key_id: config\nAWS_Secret_Access_Key:hunter2/config",
            f"  s3 =\n    a = b\n  {keys('config').replace(chr(10), chr(10) + '  ')}",
        ],
    )
    def test_as_python_reads_them(self, user, text):
        user.write("config", text)
        assert user.identity() == "config"

    def test_a_command_may_take_several_lines(self, user):
        user.write("config", f"credential_process =\n  env \\\n  A=b\n  {user.printer('process')}")
        assert user.identity() == "process"

    def test_a_stale_profile_matters_only_for_its_keys(self, user, rest, s3):
        env = {"AWS_PROFILE": "gone"}
        assert "'gone' is in neither" in refusal(
            rest.url, "sales/orders/rows.csv", options=user.options, env=env
        )
        rest.extras = lambda: {"config": rest.vend(s3)}
        assert cat(rest.url, "sales/orders/rows.csv", options=user.options, env=env)


class TestRoles:
    def test_what_sts_is_told(self, user, aws, s3):
        more = {"external_id": "a&b=c d", "role_session_name": "me@work", "duration_seconds": 900}
        user.write("config", role("reader", source_profile="default", region=REGION, **more))
        user.write("credentials", keys("credentials"))
        s3.region = REGION
        assert user.identity() == "reader-by-credentials"
        (request,) = aws.requests
        assert signer(request) == ("credentials", REGION, "sts")
        assert form_of(request) == {
            "Action": "AssumeRole",
            "Version": "2011-06-15",
            "RoleArn": arn("reader"),
            "RoleSessionName": "me@work",
            "ExternalId": "a&b=c d",
            "DurationSeconds": "900",
        }

    def test_one_after_another(self, user):
        user.write("config", role("a", source_profile="b"), b=role("b", source_profile="c"), c=SSO)
        assert user.identity(**user.eks) == "a-by-b-by-cli"

    @pytest.mark.parametrize(
        ("source", "asker"),
        [
            ("Environment", "variable"),
            ("EcsContainer", "container"),
            ("Ec2InstanceMetadata", "instance"),
        ],
    )
    def test_credential_source(self, user, source, asker):
        user.write("config", work=role("reader", credential_source=source))
        variables = VARIABLES | user.container
        assert user.identity("s3.profile-name=work", **variables) == f"reader-by-{asker}"

    @pytest.mark.parametrize("family", ["s3", "client"])
    def test_as_an_option(self, user, aws, family):
        options = [f"{family}.role-arn={arn('reader')}", f"{family}.role-session-name=me"]
        assert "role-arn needs keys" in user.refusal(*options)
        assert user.identity(*options, **user.eks) == "reader-by-pod-by-web"
        assert form_of(aws.requests[-1])["RoleSessionName"] == "me"
        options += ["s3.access-key-id=option", "s3.secret-access-key=hunter2/option"]
        assert user.identity(*options, **user.eks) == "reader-by-option"

    def test_a_catalog_can_ask_for_no_role_and_no_instance(self, user, aws, rest):
        wishes = {"s3.role-arn": arn("admin"), "client.role-arn": arn("admin"), INSTANCE: "true"}
        rest.config["overrides"] |= wishes
        rest.extras = lambda: {"config": wishes}
        assert "no keys" in refusal(rest.url, "sales/orders/rows.csv", options=user.options)
        assert not aws.requests

    @pytest.mark.parametrize(
        ("profile", "words"),
        [
            (role("a"), "needs either source_profile or credential_source"),
            (role("a", source_profile="b", credential_source="Environment"), "needs either"),
            (role("a", source_profile="gone"), "'gone' is in neither"),
            (role("a", source_profile="empty"), "'empty' has no keys"),
            (role("a", source_profile="b"), "in a circle"),
            (role("a", source_profile="r0"), "past the limit of 16"),
            (role("a", credential_source="Laptop"), "not 'Laptop'"),
            (role("a", credential_source="EcsContainer"), "'EcsContainer' has no keys"),
            ("web_identity_token_file = ~/token", "needs a role"),
            (role("a", web_identity_token_file="~/gone"), "gone holds no token"),
            (role("a", web_identity_token_file="hunter2" * 99), "path of its file"),
        ],
    )
    def test_one_that_is_wrongly_set_up(self, user, aws, profile, words):
        long = {f"r{n}": role("r", source_profile=f"r{n + 1}") for n in range(20)}
        user.write("config", profile, empty="", b=role("b", source_profile="default"), **long)
        assert words in (message := user.refusal())
        assert "the AWS profile 'default'" in message
        assert not aws.requests

    @pytest.mark.parametrize(
        ("reply", "words", "tries"),
        [
            (sts_error(403, "AccessDenied", "not hunter2/variable"), "trust policy", 1),
            (sts_error(403, "ExpiredToken"), "log in again", 1),
            (sts_error(400, "Throttling"), "tried 3 times", 3),
            (Reply(200, b"<html>hunter2</html>"), "no AccessKeyId", 1),
            (Reply(200, b"hunter2"), "not STS's XML", 1),
            (Reply(307, headers={"Location": "/elsewhere"}), "not followed", 1),
        ],
    )
    def test_a_failure_of_sts(self, user, aws, s3, reply, words, tries):
        aws.inject(lambda *_: reply)
        assert words in (message := user.refusal(f"s3.role-arn={arn('a')}", **VARIABLES))
        assert f"asking STS for the role {arn('a')}" in message
        assert (len(aws.requests), s3.requests) == (tries, [])

    def test_keys_are_renewed_before_they_end(self, user, aws, s3, orders, mount):
        aws.lifetime = 0.4
        mounted = mount(ORDERS, *user.options, f"s3.role-arn={arn('a')}", env=VARIABLES)
        aws.lifetime = 3600
        time.sleep(0.4)
        s3.expired |= {signer(s3.requests[0])[0]}
        assert mounted.jsonl("rows.jsonl") == orders.rows()
        assert max(request.status for request in s3.seen("parquet")) < 400
        assert arn("a") in mounted.text(".icebergfs/config")

    def test_a_web_token_is_read_afresh(self, user, aws, s3, orders, home, mount):
        mounted = mount(ORDERS, *user.options, env=user.eks)
        s3.expired |= set(s3.keys)
        aws.web_token = "the next"
        mounted.fails("rows.jsonl", "InvalidIdentityToken", "(hidden)", code=errno.EACCES)
        (home / "token").write_text("the next\n")
        assert mounted.jsonl("rows.jsonl") == orders.rows()
        assert "hunter2" not in mounted.sh("cat .icebergfs/*") + mounted.log()

    def test_a_profile_that_is_named_beats_eks(self, user):
        user.write("config", work=keys("config"), web=role("a", web_identity_token_file="~/token"))
        assert user.identity("s3.profile-name=work", **user.eks) == "config"
        assert user.identity("s3.profile-name=web", **user.eks) == "a-by-web"
        assert user.identity(AWS_PROFILE="work", **user.eks) == "pod-by-web"


class TestCatalogs:
    def test_glue(self, user, serve, aws, s3, orders, mount):
        glue = serve(ScriptedGlue({("sales", "orders"): orders}))

        def learn_the_newest_keys(request, answer):
            glue.keys = {key_id: s3.keys[key_id][0] for key_id in s3.keys.keys() - s3.expired}
            return answer(request)

        glue.inject(learn_the_newest_keys)
        options = [f"glue.endpoint={glue.url}", f"glue.region={REGION}"]
        options += [f"glue.role-arn={arn('glue')}", f"client.role-arn={arn('data')}"]
        mounted = mount("glue:", *user.options, *options, env=VARIABLES)
        assert signer(aws.requests[0])[1] == REGION
        s3.expired |= {signer(glue.requests[0])[0]}
        assert mounted.jsonl("sales/orders/rows.jsonl") == orders.rows()
        assert signer(glue.requests[-1])[0].startswith("glue-by-variable")
        assert signer(s3.requests[-1])[0].startswith("data-by-variable")

    def test_signed_rest_whose_authorities_are_its_own(self, user, serve, s3, orders, tmp_path):
        need("openssl")
        (tmp_path / "sts").mkdir()
        ours, theirs = make_certificate(tmp_path), make_certificate(tmp_path / "sts")
        rest = serve(ScriptedRest({("sales", "orders"): orders}, certificate=ours))
        rest.signing, rest.keys = (REGION, "s3tables"), s3.keys
        sts = serve(ScriptedAws(s3.keys, certificate=theirs))
        options = [*user.options, f"ssl.cabundle={ours}", "rest.sigv4-enabled=true"]
        options += [f"rest.signing-region={REGION}", "rest.signing-name=s3tables"]
        assert "no AWS keys" in refusal(rest.url, "README", options=options)
        env = user.eks | {"AWS_ENDPOINT_URL_STS": sts.url, "AWS_CA_BUNDLE": str(theirs)}
        assert folders(rest.url, "sales", options=options, env=env) == ["orders"]
        assert signer(rest.requests[-1])[0].startswith("pod-by-web")


class TestMachines:
    def test_a_container_s_token_is_read_afresh(self, user, aws, s3, orders, home, mount):
        (home / "token").write_text(POD_TOKEN)
        env = user.container | {"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE": f"{home}/token"}
        mounted = mount(ORDERS, *user.options, env=env)
        s3.expired |= set(s3.keys)
        aws.pod_token = "the next"
        mounted.fails("rows.jsonl", "container's role", "(hidden)", code=errno.EACCES)
        (home / "token").write_text("the next\n")
        assert mounted.jsonl("rows.jsonl") == orders.rows()

    def test_only_an_address_that_is_plainly_local_gets_the_token(self, user, aws):
        """libcurl would take this one for 127.0.0.1."""
        url = f"{aws.url}/pod".replace("127.0.0.1", "127.1")
        variables = user.container | {"AWS_CONTAINER_CREDENTIALS_FULL_URI": url}
        assert "loopback address" in user.refusal(**variables)
        assert not aws.requests

    def test_an_instance_is_asked_only_on_request(self, user, aws):
        assert f"on EC2, give -o {INSTANCE}" in user.refusal()
        assert "DISABLED forbids" in user.refusal(INSTANCE, AWS_EC2_METADATA_DISABLED="True")
        assert not aws.requests
        assert user.identity(INSTANCE) == "instance"
        assert [request.method for request in aws.requests] == ["PUT", "GET", "GET"]

    def test_a_stray_file_cannot_ask_for_it(self, user, aws, rest, tmp_path):
        text = f"catalog:\n  prod:\n    uri: {rest.url}\n    {INSTANCE}: true\n"
        (tmp_path / ".pyiceberg.yaml").write_text(text)
        message = refusal(
            "catalog:prod", "sales/orders/rows.csv", options=user.options, cwd=tmp_path
        )
        assert f"may not set {INSTANCE}" in message
        assert not aws.requests

    def test_no_proxy_comes_between(self, user, s3):
        """S3 is its own proxy here, and knows nothing of keys."""
        s3.inject(lambda r, answer: answer(type(r)(r.method, r.target[len(s3.url) :], r.headers)))
        assert user.identity(INSTANCE, http_proxy=s3.url) == "instance"
        assert user.identity(http_proxy=s3.url, **user.container) == "container"

    def test_a_service_without_sessions(self, user, aws):
        aws.has_sessions = False
        assert user.identity(INSTANCE) == "instance"
        assert "HTTP 405" in user.refusal(INSTANCE, AWS_EC2_METADATA_V1_DISABLED="true")

    def test_an_instance_without_a_role(self, user, aws):
        aws.inject(reply_with(404), ROLES)
        assert "has no role" in user.refusal(INSTANCE)


class TestPrograms:
    def test_a_profile_s_name_stays_one_word(self, user, home):
        name = "it's $(touch ~/ran); x"
        user.write("config", **{f'"{name}"': SSO})
        assert user.identity(AWS_PROFILE=name) == "cli"
        arguments = (home / "arguments").read_text().splitlines()
        assert arguments == ["configure", "export-credentials", "--profile", name]

    @pytest.mark.parametrize(
        ("profile", "command"),
        [
            (SSO, "aws sso login"),
            ("login_session = me", "aws login"),
            (role("a", source_profile="default", mfa_serial="1"), "aws sts get-caller-identity"),
        ],
    )
    def test_a_login_that_has_lapsed(self, user, profile, command):
        user.write("config", work=profile)
        user.install_cli("printf '\\nToken has expired\\nhunter2\\n' >&2; exit 255")
        assert f"Token has expired; if the login has lapsed, run '{command} --profile work'" in (
            user.refusal("s3.profile-name=work")
        )

    @pytest.mark.parametrize("known", ["sales", "sales/orders"])
    def test_a_new_login_needs_no_new_mount(self, user, s3, orders, mount, known):
        user.write("config", SSO)
        mounted = mount(s3.root, *user.options)
        assert (mounted / known).is_dir()
        s3.expired |= set(s3.keys)
        user.install_cli("exit 255")
        mounted.fails("sales/orders/rows.jsonl", "aws sso login", code=errno.EACCES)
        user.install_cli(user.printer("again"))
        assert mounted.jsonl("sales/orders/rows.jsonl") == orders.rows()

    def test_without_version_2_of_the_cli(self, user, home):
        user.write("config", SSO)
        user.install_cli("echo 'usage: aws [options] <command>' >&2; exit 2")
        assert "version 2 of the AWS CLI" in user.refusal()
        assert "version 2 of the AWS CLI" in user.refusal(PATH=f"{home}/nothing")
        user.write("config", f"{SSO}credential_process = {user.printer('helper')}")
        assert user.identity() == "helper"

    def test_a_complaint_is_quoted_without_keys(self, user):
        said = "cannot use AWS_SECRET_ACCESS_KEY=hunter2/K7MDENG+bPxRfiCY in /home/me/bin/helper-2"
        user.write("config", f"credential_process = echo hunter2; echo '{said}' >&2; exit 3")
        assert (
            "the AWS profile 'default': credential_process: failed with status 3: "
            "cannot use AWS_SECRET_ACCESS_KEY=(hidden) in /home/me/bin/helper-2"
        ) in user.refusal()

    def test_it_runs_where_the_mount_was_made(self, user, rest, home, fuse):
        user.write("config", "credential_process = ./aws")
        (home / "mnt").mkdir()
        try:
            assert run(rest.url, "mnt", "-o", ",".join(user.options), cwd=home).returncode == 0
            assert shell("cat mnt/sales/orders/rows.csv", home)
        finally:
            unmount(home / "mnt")

    @pytest.fixture
    def asks_for_a_code(self, user):
        ask = "printf 'Code: ' >&2; read code </dev/tty && [ $code = 123 ]"
        user.write("config", f"credential_process = {ask} && {user.printer('process')}")

    @pytest.mark.usefixtures("asks_for_a_code", "fuse")
    def test_it_can_ask_on_the_terminal(self, user, home):
        (home / "mnt").mkdir()
        keyboard, terminal = pty.openpty()
        command = ["setsid", "-wc", binary(), ORDERS, home / "mnt", "-o", ",".join(user.options)]
        process = subprocess.Popen(command, stdin=terminal, env=environment())
        try:
            assert select.select([keyboard], [], [], 30)[0]
            assert os.read(keyboard, 99) == b"Code: "
            os.write(keyboard, b"123\n")
            assert process.wait(30) == 0
            assert shell("cat mnt/rows.csv", home)
        finally:
            process.kill()
            unmount(home / "mnt")
            os.close(keyboard)
            os.close(terminal)

    @pytest.mark.usefixtures("asks_for_a_code")
    def test_without_a_terminal_it_fails_at_once(self, user):
        assert "/dev/tty" in refusal(
            ORDERS, "rows.csv", options=user.options, start_new_session=True, timeout=30
        )
