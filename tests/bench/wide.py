"""200,000 data files in 200 manifests, with statistics for 12 columns."""

from collections.abc import Iterator

from . import peers, tables
from .report import Line, faster, memory
from .tables import FILES
from .timing import GROWTH, Bench, growth

SCRIPT = "wc -l <current/files.tsv"


def measure(bench: Bench) -> Iterator[Line]:
    table = tables.generated("wide")
    run = bench.ours(table, SCRIPT, FILES + 1)
    plan = bench.peer(FILES, peers.pyiceberg_plan, str(tables.metadata_file(table)))
    yield faster(f"`{SCRIPT}`", run.seconds, "PyIceberg", plan, 25, 50)
    yield memory(run.peak_mb, 200)

    if bench.scale:
        more = FILES * GROWTH
        large = bench.ours(tables.generated("wide", more), SCRIPT, more + 1)
        yield from growth(f"`{SCRIPT}`, {more:,} files", large, run)
