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
    """Raised for input that foldwise cannot work with.

    It is a `ValueError`, and the base class of `FitError` and `StoreError`.

    Examples
    --------
    >>> import foldwise as fw
    >>> try:
    ...     fw.Study([[1.0], [2.0]], [5.0, 5.0])
    ... except fw.FoldwiseError as error:
    ...     print(error)
    The target y has a single value, so there is nothing to predict.
    """


class FitError(FoldwiseError):
    """Raised when a model raises an error, or gives unusable predictions such as NaN.

    Examples
    --------
    >>> import foldwise as fw
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> try:
    ...     fw.Study(X, y, repeats=1).add("ridge", Ridge(alpha=-1.0))
    ... except fw.FitError:
    ...     print("The model could not be fitted.")
    The model could not be fitted.
    """


class FitTypeError(FitError, TypeError):
    """The model raised a TypeError, which scikit-learn's conventions expect a search to pass on."""


class StoreError(FoldwiseError):
    """Raised when a study's file cannot be read or written, or belongs to other rows.

    Examples
    --------
    >>> import foldwise as fw
    >>> try:
    ...     fw.Study.open("missing.study")
    ... except fw.StoreError:
    ...     print("The study could not be read.")
    The study could not be read.
    """


class FoldwiseWarning(UserWarning):
    """A warning about something that you should know, but that does not stop the work.

    It is a `UserWarning`, so the filters of the `warnings` module apply to it.

    Examples
    --------
    >>> import foldwise as fw
    >>> import warnings
    >>> X, y, _, _ = fw.datasets.noisy_sine()
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", fw.FoldwiseWarning)
    ...     study = fw.Study(X, y)
    """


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
