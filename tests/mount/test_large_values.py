"""Memory follows the rows in hand, however small the file or the rows before them were."""

import re
from pathlib import Path

import pytest

from support import list_of

NULLS = 5264  # by which batches have grown to their largest
TEXT = "x" * 100_000


def peak_mib(m):
    status = Path(f"/proc/{m.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) // 1024


def start(mount, table):
    """What the sanitizer keeps after it is freed would count otherwise."""
    return mount(table, "threads=1", env={"ASAN_OPTIONS": "quarantine_size_mb=1"})


def write_arrow(table, file_format, kind, values, **settings):
    pa = pytest.importorskip("pyarrow")
    writer = pytest.importorskip(f"pyarrow.{file_format}")
    path = table.path / f"data/a.{file_format}"
    held = pa.string() if kind == "string" else pa.list_(pa.string())
    writer.write_table(pa.table({"doc": pa.array(values, held)}), path, **settings)
    table.add_file(path, len(values))


PLAIN = {"use_dictionary": False, "write_batch_size": 4, "write_statistics": False}
SHARED_PREFIXES = PLAIN | {"column_encoding": "DELTA_BYTE_ARRAY"}


@pytest.mark.parametrize(
    ("file_format", "kind", "settings"),
    [
        ("parquet", "string", PLAIN),
        ("parquet", "string", SHARED_PREFIXES),
        ("parquet", "string", {}),
        ("parquet", "list", PLAIN),
        ("parquet", "list", {}),
        ("orc", "string", {"compression": "zstd", "stripe_size": 1 << 30}),
        ("orc", "list", {"compression": "zstd", "stripe_size": 1 << 30}),
        ("orc", "string", {"dictionary_key_size_threshold": 1, "stripe_size": 1 << 30}),
        ("avro", "string", {"codec": "deflate", "block_records": 8}),
    ],
)
def test_nulls_and_then_large_values(make_table, mount, file_format, kind, settings):
    table = make_table({"doc": "string" if kind == "string" else list_of("string")})
    values = [None] * NULLS + [TEXT if kind == "string" else [TEXT]] * 1000
    if file_format == "avro":
        table.append([(value,) for value in values], file_format="avro", **settings)
    else:
        write_arrow(table, file_format, kind, values, **settings)
    m = start(mount, table)
    before = peak_mib(m)
    lengths = m.sh("cat rows.jsonl | tr -s x | uniq -c").split()
    assert lengths[::2] == [str(NULLS), "1000"]
    assert peak_mib(m) - before < 130  # in one batch, the values and their text take 200


def test_small_file_with_much_text_is_streamed(make_table, mount):
    table = make_table({"doc": "string"})
    write_arrow(table, "parquet", "string", [TEXT] * 2000)
    assert table.current.added[0].path.stat().st_size < 100_000
    m = start(mount, table)
    before = peak_mib(m)
    assert m.sh("ls -l rows.csv").split()[4] == "1"
    assert m.sh("head -c 6 rows.csv") == "doc\nxx"
    assert (m / "rows.csv").stat().st_size == 4 + 2000 * (len(TEXT) + 1)
    assert peak_mib(m) - before < 100
