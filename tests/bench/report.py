"""Lines of results, each judged against what it must reach."""

from collections.abc import Iterable
from typing import NamedTuple


class Line(NamedTuple):
    work: str
    ours: str
    peer: str = ""
    ratio: str = ""
    must_reach: str = ""
    aim: str = ""
    result: str = ""


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def shown(number: float | None, form: str) -> str:
    return "" if number is None else form.format(number)


def verdict(value: float, must: float | None, aim: float | None, sign: int = 1) -> str:
    """Less is better, unless `sign` is -1."""
    if must is not None and sign * value > sign * must:
        return "MISSED"
    if aim is not None and sign * value <= sign * aim:
        return "met, aim too"
    return "" if must is None else "met"


def faster(
    work: str,
    ours: float,
    peer_name: str,
    peer: float | None,
    must: float | None = None,
    aim: float | None = None,
) -> Line:
    """The peer's time over ours. `peer` is None if it was left out."""
    targets = shown(must, "≥ {:g}"), shown(aim, "≥ {:g}")
    if peer is None:
        return Line(work, duration(ours), "left out", "", *targets)
    theirs, ratio = f"{peer_name}: {duration(peer)}", f"{peer / ours:.2f} times as fast"
    return Line(work, duration(ours), theirs, ratio, *targets, verdict(peer / ours, must, aim, -1))


def within(
    work: str, ours: float, base_name: str, base: float, must: float, aim: float | None = None
) -> Line:
    """Our time over another."""
    theirs, ratio = f"{base_name}: {duration(base)}", f"{ours / base:.3g} times the time"
    targets = shown(must, "≤ {:g}"), shown(aim, "≤ {:g}")
    return Line(work, duration(ours), theirs, ratio, *targets, verdict(ours / base, must, aim))


def at_most(work: str, count: int, must: int, aim: int | None = None) -> Line:
    targets = shown(must, "≤ {:,}"), shown(aim, "≤ {:,}")
    return Line(work, f"{count:,}", "", "", *targets, verdict(count, must, aim))


def memory(
    megabytes: float, must: float, aim: float | None = None, work: str = "… peak memory"
) -> Line:
    targets = shown(must, "≤ {:.0f} MB"), shown(aim, "≤ {:.0f} MB")
    return Line(work, f"{megabytes:.1f} MB", "", "", *targets, verdict(megabytes, must, aim))


def print_table(lines: Iterable[Line]) -> None:
    print("|", " | ".join(name.replace("_", " ").capitalize() for name in Line._fields), "|")
    print("|---" * len(Line._fields) + "|", flush=True)
    for line in lines:
        print("|", " | ".join(line), "|", flush=True)
