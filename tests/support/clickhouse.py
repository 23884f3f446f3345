"""The real ClickHouse, from the npm package chdb under $ICEBERGFS_CLICKHOUSE."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from .servers import impersonal
from .text import jsonl

SCRIPT = """
const session = new (require(process.argv[1]).Session)();
const statements = JSON.parse(require("fs").readFileSync(0, "utf8"));
const timed = (sql) => {
  const start = performance.now();
  const answer = session.query(sql, process.argv[2]);
  return [(performance.now() - start) / 1000, answer];
};
console.log(JSON.stringify(statements.map(timed)));
session.cleanup();
"""
SETTINGS = ["allow_insert_into_iceberg = 1", "output_format_json_quote_64bit_integers = 0"]


def run(folder: Path, statements: list[str], output_format: str) -> list[tuple[float, str]]:
    """Each statement's seconds and output, in one session. Tables must lie under `folder`."""
    package = Path(os.environ.get("ICEBERGFS_CLICKHOUSE", ""), "node_modules/chdb").absolute()
    if not (package.is_dir() and shutil.which("node")):
        pytest.skip("ClickHouse is not installed")
    done = subprocess.run(
        ["node", "-e", SCRIPT, package, output_format],
        input=json.dumps([f"set {setting}" for setting in SETTINGS] + statements),
        cwd=folder,
        env=impersonal(folder) | {"TZ": "UTC", "TMPDIR": str(folder)},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    return [(seconds, text) for seconds, text in json.loads(done.stdout)[len(SETTINGS) :]]


def query(folder, statements):
    """The rows of each statement."""
    return [jsonl(text.encode()) for _, text in run(folder, statements, "JSONEachRow")]
