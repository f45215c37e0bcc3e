"""A Dask cluster, chosen with `joblib.parallel_config(backend="dask")`."""

import sys
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from io import BytesIO
from typing import Any

from joblib.parallel import get_active_backend

from foldwise.fitting.parallel.remote import Parcel, digest_of, pack
from foldwise.fitting.tables import Tables
from foldwise.fitting.work import Work


def active_client() -> Any:
    """The client of joblib's Dask backend, if that is the active one."""
    client = getattr(get_active_backend()[0], "client", None)
    distributed = sys.modules.get("distributed")
    return client if distributed and isinstance(client, distributed.Client) else None


@contextmanager
def publishing(client: Any, work: Work, tables: Tables) -> Iterator[tuple[Parcel, Parcel]]:
    """Leave the work and the table with the scheduler, from which each worker takes them once.

    Scattered data would be lost with the workers that hold it, and Dask would favour those.
    """
    with ExitStack() as stack:

        def publish(kind: str, value: object) -> Parcel:
            name, file = f"foldwise-{kind}-{uuid.uuid4().hex}", BytesIO()
            pack(value, file)
            client.publish_dataset(file.getvalue(), name=name)
            stack.callback(_unpublish, client, name)
            return Parcel(
                kind, digest_of(file) if kind == "tables" else name, partial(_fetch, name)
            )

        yield publish("work", work), publish("tables", tables)


def _unpublish(client: Any, name: str) -> None:
    with suppress(OSError, RuntimeError, AttributeError):  # The cluster may be gone.
        client.unpublish_dataset(name)


def _fetch(name: str) -> BytesIO:
    from distributed import get_client

    return BytesIO(get_client().get_dataset(name))
