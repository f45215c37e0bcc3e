"""Errors and notices. Each says what is wrong and what to do."""

import difflib
import importlib
import sys
import warnings
from collections.abc import Iterable
from pathlib import Path
from types import FrameType, ModuleType

from foldwise.data.text import first_few

_PACKAGE = str(Path(__file__).parents[1])
_MOST_LISTED = 12


class FoldwiseError(ValueError):
    """Input that foldwise cannot work with."""


class FitError(FoldwiseError):
    """A model raised, or gave unusable predictions."""


class FitTypeError(FitError, TypeError):
    """The model raised a TypeError, which scikit-learn's conventions expect a search to pass on."""


class StoreError(FoldwiseError):
    """A study's file cannot be read or written."""


class FoldwiseWarning(UserWarning):
    """Something the user should know, which does not stop the work."""


def notice(message: str, category: type[Warning] = FoldwiseWarning) -> None:
    """Warn, pointing at the user's own line."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def listing(items: Iterable[object], most: int = _MOST_LISTED) -> str:
    """Quote the first few items, and count the rest."""
    return first_few(map(repr, items), most)


def unknown(kind: str, name: object, choices: Iterable[object], most: int = 60) -> FoldwiseError:
    """The error for a name that is not among the valid choices."""
    valid = list(choices)
    texts = [str(choice) for choice in valid]
    nested = [text for text in texts if text.endswith(f"__{name}")]
    close = nested or difflib.get_close_matches(str(name), texts, n=1)
    guess = f" Did you mean {close[0]!r}?" if close else ""
    options = f"Choose from {listing(valid, most)}." if valid else "There is none yet."
    return FoldwiseError(f"Unknown {kind} {name!r}.{guess} {options}")


def require(module: str, extra: str) -> ModuleType:
    """Import an optional package, or name the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise FoldwiseError(
            f"This needs the package {module}, which cannot be imported ({error}). Install "
            f"foldwise with its {extra!r} extra: pip install '.[{extra}]' in its checkout."
        ) from error
