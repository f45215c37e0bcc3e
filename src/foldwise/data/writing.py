"""Writing a file so that a failure leaves the earlier one whole."""

import shutil
import uuid
from pathlib import Path

from foldwise.data.errors import FoldwiseError


def write_file(path: Path, content: bytes) -> None:
    try:
        if path.exists() and not path.is_file():  # A device or a pipe cannot be replaced.
            path.write_bytes(content)
        else:
            _replace(path.resolve(), content)
    except OSError as error:
        raise FoldwiseError(
            f"Cannot write {path}: {error.strerror}. Name a file that you can write to and that "
            "no other program has open, in a folder that exists and has room."
        ) from error


def _replace(path: Path, content: bytes) -> None:
    beside = path.with_name(f".foldwise-{uuid.uuid4().hex}")
    try:
        beside.write_bytes(content)
        if path.exists():
            path.open("ab").close()  # A rename would ignore that the file is read-only.
            shutil.copymode(path, beside)
        beside.replace(path)
    finally:
        beside.unlink(missing_ok=True)
