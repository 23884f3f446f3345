"""moto, which imitates S3, Glue and STS on one port. It checks no signature."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from .servers import Store, free_ports, running


@contextlib.contextmanager
def moto(folder: Path) -> Iterator[Store]:
    """With the bucket "plain". Its `s3.endpoint` is that of the other services too."""
    store = Store(free_ports(1)[0])
    with running(["moto_server", "-H", "127.0.0.1", "-p", str(store.port)], folder) as once_ready:
        once_ready(store.put, "plain")
        yield store
