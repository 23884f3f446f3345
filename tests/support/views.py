"""Views, as Iceberg's view specification has them."""

import gzip
import json

QUERY = "SELECT id, name\nFROM orders\nWHERE name LIKE 'a\\_%'"
VIEW_SQL = f"-- dialect: spark; default catalog: prod; default namespace: sales\n{QUERY}\n"


def view_metadata(**queries):
    """The current version has a query for each dialect. It is neither the first nor the last."""

    def version(number, dialects):
        return {
            "version-id": number,
            "timestamp-ms": 1_700_000_000_000 + number,
            "schema-id": 0,
            "summary": {},
            "default-catalog": "prod",
            "default-namespace": ["sales"],
            "representations": [
                {"type": "sql", "sql": sql, "dialect": name} for name, sql in dialects.items()
            ],
        }

    other = {"spark": "SELECT 0"}
    return {
        "view-uuid": "0b0e7a52-5c1e-4f0e-9c57-6d3f1f2a9b11",
        "format-version": 1,
        "location": "s3://lake/sales/recent",
        "current-version-id": 2,
        "versions": [version(1, other), version(2, queries or {"spark": QUERY}), version(3, other)],
        "schemas": [{"schema-id": 0, "type": "struct", "fields": []}],
        "version-log": [],
    }


def write_view(folder, **queries):
    """Gives the path of a metadata file, gzipped as Java's are."""
    path = folder / "00001-view.gz.metadata.json"
    folder.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(json.dumps(view_metadata(**queries)).encode()))
    return path
