"""Random histories that Trino writes."""

import json
from datetime import datetime
from pathlib import Path
from random import Random
from typing import Any

from support.schema import kind_of
from support.trino import SCHEMA, Trino, TrinoError
from support.typed_tables import KINDS
from support.values import parameters, spelled, stored

# It has no nanoseconds, and can neither create a `fixed` nor read one from Avro.
TRINO_KINDS = [name for name in KINDS if name not in ("fine", "pair")]
TYPES = {
    "long": "bigint",
    "float": "real",
    "time": "time(6)",
    "timestamp": "timestamp(6)",
    "timestamptz": "timestamp(6) with time zone",
    "string": "varchar",
    "binary": "varbinary",
}
# A column's type, and some of its values.
NESTED = {
    "ship": ("row(city varchar, zip int)", ["ROW('a', 1)", "ROW(NULL, 2)", "ROW('é', NULL)"]),
    "tags": ("array(int)", ["ARRAY[]", "ARRAY[1, NULL]"]),
    "notes": ("map(varchar, double)", ["MAP()", "MAP(ARRAY['k'], ARRAY[0.5e0])"]),
}
FORMATS = ["PARQUET", "ORC", "AVRO"]
# Faults of Trino's own, with which a statement commits nothing.
KNOWN_FAILURES = (
    "max must not be NaN",
    "cannot be cast to class java.nio.ByteBuffer",
    "Cannot use partition name more than once",
)
# In a partition it takes an infinity or -0 for 0, both when it writes and when it reads.
UNSAFE_PARTITIONS = ("single", "twice")
# ORC moves the last second of 1969 into 1970, and so outside the bounds that Trino records.
STAND_INS = {datetime(1969, 12, 31, 23, 59, 59, 999999): datetime(1969, 12, 31, 23, 59, 58, 999999)}


def literal(kind: str, value: Any) -> str:
    if isinstance(value, bytes):
        return f"X'{value.hex()}'"
    text = str(spelled(kind, stored(kind, value)))
    if kind.startswith("timestamp"):
        text = text.replace("T", " ")
    return "'" + text.replace("'", "''") + "'"


def column_of(name: str) -> tuple[str, list[str]]:
    if name in NESTED:
        return NESTED[name]
    kind, values, _ = KINDS[name]
    return TYPES.get(kind, kind), [literal(kind, STAND_INS.get(value, value)) for value in values]


def partition_field(transform: str, name: str) -> str:
    if transform == "identity":
        return f'"{name}"'
    width = "".join(f", {number}" for number in parameters(transform))
    return f'{kind_of(transform)}("{name}"{width})'


class TrinoHistory:
    """`id` numbers the rows, so that a statement can pick some of them."""

    def __init__(self, trino: Trino, folder: Path, pick: Random) -> None:
        self.trino, self.folder, self.name, self.pick = trino, folder, folder.name, pick
        self.version = pick.choice([1, 2, 2, 2])
        self.typed = pick.sample(TRINO_KINDS, 6)
        names = self.typed + pick.sample(list(NESTED), pick.randint(0, 3))
        self.columns = {name: column_of(name) for name in names}
        self.next_id = 0
        columns = ", ".join(f'"{name}" {kind}' for name, (kind, _) in self.columns.items())
        trino.run(
            f"CREATE TABLE {self.name} (id bigint, {columns}) WITH (location = '{folder.as_uri()}',"
            f" format_version = {self.version}, {self.layout()})"
        )

    def grow(self, steps: int) -> None:
        changes = [self.insert] * 3 + [self.evolve_schema, self.evolve_layout] * 2
        changes += [self.optimize, self.roll_back]
        if self.version > 1:
            changes += [self.delete, self.update, self.merge] * 2
        for change in [self.insert, *self.pick.choices(changes, k=steps)]:
            try:
                change()
            except TrinoError as error:
                if not any(words in str(error) for words in KNOWN_FAILURES):
                    raise

    def metadata(self) -> Any:
        return json.loads(max((self.folder / "metadata").glob("*.metadata.json")).read_bytes())

    def layout(self) -> str:
        safe = [name for name in self.typed if name not in UNSAFE_PARTITIONS]
        names = self.pick.sample(safe, self.pick.randint(0, 2))
        transforms = {name: self.pick.choice(["identity", *KINDS[name][2]]) for name in names}
        fields = ", ".join(f"'{partition_field(t, name)}'" for name, t in transforms.items())
        return f"format = '{self.pick.choice(FORMATS)}', partitioning = ARRAY[{fields}]"

    def value(self, name: str, some: list[str] | None = None) -> str:
        kind, values = self.columns[name]
        return f"CAST({self.pick.choice(['NULL', *(some or values) * 3])} AS {kind})"

    def new_rows(self, first_id: int) -> str:
        """They draw on a few values of each column, so that bounds can prune."""
        spread = {name: self.pick.sample(values, 2) for name, (_, values) in self.columns.items()}
        self.next_id = first_id + 6
        rows = (
            ", ".join([str(number), *(self.value(*item) for item in spread.items())])
            for number in range(first_id, self.next_id)
        )
        return "VALUES " + ", ".join(f"({row})" for row in rows)

    def some_rows(self) -> str:
        return f"id % {self.pick.randint(3, 5)} = {self.pick.randrange(3)}"

    def alter(self, change: str) -> None:
        self.trino.run(f"ALTER TABLE {self.name} {change}")

    def insert(self) -> None:
        self.trino.run(f"INSERT INTO {self.name} {self.new_rows(self.next_id)}")

    def delete(self) -> None:
        self.trino.run(f"DELETE FROM {self.name} WHERE {self.some_rows()}")

    def update(self) -> None:
        name = self.pick.choice(self.typed)
        self.trino.run(
            f'UPDATE {self.name} SET "{name}" = {self.value(name)} WHERE {self.some_rows()}'
        )

    def merge(self) -> None:
        names = ["id", *(f'"{name}"' for name in self.columns)]
        self.trino.run(
            f"MERGE INTO {self.name} t USING ({self.new_rows(self.next_id - 3)})"
            f" s({', '.join(names)}) ON t.id = s.id WHEN MATCHED AND s.id % 2 = 0 THEN DELETE"
            f" WHEN MATCHED THEN UPDATE SET {names[1]} = s.{names[1]}"
            f" WHEN NOT MATCHED THEN INSERT VALUES ({', '.join(f's.{n}' for n in names)})"
        )

    def optimize(self) -> None:
        self.alter("EXECUTE optimize")

    def roll_back(self) -> None:
        target = self.pick.choice(self.metadata()["snapshots"][-3:])["snapshot-id"]
        self.trino.run(f"CALL system.rollback_to_snapshot('{SCHEMA}', '{self.name}', {target})")

    def evolve_layout(self) -> None:
        self.alter(f"SET PROPERTIES {self.layout()}")

    def evolve_schema(self) -> None:
        """A name comes back after it is dropped or renamed, as another column."""
        free = next(name for n in range(99) if (name := f"c{n}") not in self.columns)
        last = next(reversed(self.columns))
        match self.pick.randrange(5) if last not in self.typed else None:
            case 0:
                self.alter(f"DROP COLUMN {last}")
                del self.columns[last]
            case 1:
                self.alter(f"RENAME COLUMN {last} TO {free}")
                self.columns[free] = self.columns.pop(last)
            case 2 | 3 if self.columns[last][0] in ("int", "real"):
                kind, values = self.columns[last]
                self.columns[last] = {"int": "bigint", "real": "double"}[kind], values
                self.alter(f"ALTER COLUMN {last} SET DATA TYPE {self.columns[last][0]}")
            case _:
                self.columns[free] = column_of(self.pick.choice(["small", "single", "text"]))
                self.alter(f"ADD COLUMN {free} {self.columns[free][0]}")
