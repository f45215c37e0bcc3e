"""The only code that knows how a study is stored. The format is in docs/format.md."""

from foldwise.store.candidate import Candidate
from foldwise.store.shelf import Shelf
from foldwise.store.store import Store, digest_of

__all__ = ["Candidate", "Shelf", "Store", "digest_of"]
