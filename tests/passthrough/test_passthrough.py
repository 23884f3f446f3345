"""Raw files that the kernel reads directly.

Needs root, Linux 6.9 and a build against libfuse 3.17 or newer, such as .ci/run makes.
"""

import mmap
import os

import pytest

from support.samples import SIMPLE, numbered


@pytest.fixture
def table(make_table):
    table = make_table(SIMPLE)
    table.append(numbered(0, 5000))
    return table


@pytest.fixture
def file(table):
    return table.current.added[0]


def test_raw_file_is_read_without_the_daemon(table, file, mount):
    m, expected = mount(table), file.path.read_bytes()
    assert m.ls("current/data") == [file.name]
    before = m.stats()
    assert m.read(f"current/data/{file.name}") == expected
    after = m.stats()
    assert after["passthrough_opens"] == before["passthrough_opens"] + 1
    assert after["storage_bytes_read"] == before["storage_bytes_read"]


def test_opens_that_overlap_and_follow_each_other(table, file, mount):
    m, expected = mount(table), file.path.read_bytes()
    for _ in range(3):
        first, second = (os.open(m / f"current/data/{file.name}", os.O_RDONLY) for _ in range(2))
        os.close(first)
        assert os.pread(second, 100, 1000) == expected[1000:1100]
        with mmap.mmap(second, 0, prot=mmap.PROT_READ) as mapped:
            assert mapped[:] == expected
        os.close(second)
    assert m.stats()["passthrough_opens"] == 6


def test_generated_file_is_served_as_ever(table, mount):
    m = mount(table)
    assert m.jsonl("rows.jsonl") == table.rows()
    assert m.stats()["passthrough_opens"] == 0
