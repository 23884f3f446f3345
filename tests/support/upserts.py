"""Tables such as Flink's upserts make: each commit deletes by equality the keys that it writes."""

import random

COLUMNS = {"id": "long", "version": "long", "name": "string"}
MERGE_EVERY = 100  # Iceberg's commit.manifest.min-count-to-merge


def upsert(table, keys, **settings):
    version = len(table.snapshots)
    rows = [(key, version, f"name {key}") for key in keys]
    deletes = table.equality_deletes(["id"], [(key,) for key in keys])
    return table.commit([table.data_file(rows), deletes], **settings)


def stream(table, commits, new_keys, old_keys=0):
    """Keys rise, so bounds tell all about new ones. The old ones are from anywhere."""
    pick = random.Random(1)
    with table.transaction():
        for number in range(commits):
            top = number * new_keys
            keys = pick.sample(range(top), min(top, old_keys)) + list(range(top, top + new_keys))
            upsert(table, keys, merge=number % MERGE_EVERY == MERGE_EVERY - 1)
    return table
