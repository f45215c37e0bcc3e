"""The only code that knows how a study is stored. The format is in docs/studies.md."""

from foldwise.store.store import Store, stored_setup

__all__ = ["Store", "stored_setup"]
