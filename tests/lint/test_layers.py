"""The check of layers, on trees of one file."""

import subprocess
import sys
from pathlib import Path

import pytest


def check(top, path=None, header=None):
    if path:
        (top / path).parent.mkdir(parents=True)
        (top / path).write_text(f"/* A file. */\n#include {header}\n")
    command = [sys.executable, Path(__file__).with_name("layers.py"), top]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    return done.returncode, done.stderr


@pytest.mark.parametrize(
    ("path", "header"),
    [
        ("fs/main.c", '"fs/fuse/mount.h"'),
        ("fs/fuse/a.h", "<fuse_lowlevel.h>"),
        ("fs/tree/a.c", '"fs/report/report.h"'),
        ("model/io/s3/a.c", '"model/io/http/url.h"'),
        ("model/base/a.c", '"cache/cache.h"'),
        ("cache/a.c", "<stdio.h>"),
    ],
)
def test_allowed(tmp_path, path, header):
    assert check(tmp_path, path, header) == (0, "")


@pytest.mark.parametrize(
    ("path", "header", "reason"),
    [
        ("cache/a.c", '"model/base/error.h"', "model/base is above cache"),
        ("model/format/orc/a.h", '"model/table/schema.h"', "model/table is above model/format"),
        ("model/base/a.cc", "<model/io/file.h>", "model/io is above model/base"),
        ("fs/report/a.c", '"fs/tree/node.h"', "fs/tree is above fs/report"),
        ("fs/tree/a.c", '"fs/options.h"', "fs is above fs/tree"),
        ("fs/tree/a.c", '"fs/tree/../fuse/server.h"', "fs is above fs/tree"),
        ("model/io/a.c", '"../table/schema.h"', "name a layer's header, from the top"),
        ("model/io/a.c", '"tests/unit/unit.h"', "name a layer's header, from the top"),
        ("fs/main.c", "<fuse_lowlevel.h>", "only fs/fuse may include FUSE"),
        ("model/io/a.c", "<fuse3/fuse.h>", "only fs/fuse may include FUSE"),
        ("fs/tree/a.c", "<linux/fuse.h>", "only fs/fuse may include FUSE"),
    ],
)
def test_refused(tmp_path, path, header, reason):
    assert check(tmp_path, path, header) == (1, f"{path}:2: {header[1:-1]}: {reason}\n")


def test_headers_may_not_include_each_other(tmp_path):
    assert check(tmp_path, "fs/a.h", '"fs/b.h"') == (0, "")
    (tmp_path / "fs/b.h").write_text('#include "fs/a.h"\n')
    assert check(tmp_path) == (1, "a circle of includes: fs/a.h -> fs/b.h -> fs/a.h\n")


def test_folder_in_no_layer(tmp_path):
    assert check(tmp_path, "model/new/a.c", "<stdio.h>") == (1, "model/new/a.c: in no layer\n")


def test_nothing_to_check_is_a_failure(tmp_path):
    assert check(tmp_path) == (1, f"{tmp_path}: no sources\n")
