"""Which models can share a process."""

from typing import Any

from foldwise.fitting.models import (
    BOOSTERS,
    Model,
    attributes,
    last_step,
    library_of,
    name_of,
    parts,
)

_SAFE_MODULES = tuple(
    f"sklearn.{name}"
    for name in """compose decomposition discriminant_analysis dummy ensemble impute kernel_ridge
    linear_model naive_bayes neighbors pipeline preprocessing svm tree""".split()  # noqa: SIM905
)
# liblinear and libsvm's probabilities each keep one generator for the whole process, and a
# target encoder shuffles with NumPy's.
_SHARE_A_GENERATOR = ("LinearSVC", "LinearSVR", "TargetEncoder")
_NATIVE = ("SVC", "SVR", "NuSVC", "NuSVR", "HistGradientBoosting")


def is_thread_safe(model: Model) -> bool:
    """Whether fits in two threads are sure not to disturb each other. The user's code may."""
    return all(map(_is_safe, parts(model)))


def _is_safe(part: Model) -> bool:
    is_known = library_of(part) in (*BOOSTERS, "foldwise")
    if not is_known and not type(part).__module__.startswith(_SAFE_MODULES):
        return False
    own = attributes(part)
    return not (
        name_of(part) in _SHARE_A_GENERATOR
        or own.get("solver") == "liblinear"
        or own.get("probability") is True
        or own.get("callbacks")
        or any(callable(value) and not _is_numpys(value) for value in own.values())
    )


def _is_numpys(value: Any) -> bool:
    return type(value).__name__ == "ufunc" or getattr(value, "__module__", None) == "numpy"


def is_native(model: Model) -> bool:
    """Whether a fit spends nearly all its time outside Python's lock, even on few rows."""
    last = last_step(model)
    return library_of(last) in BOOSTERS or name_of(last).startswith(_NATIVE)
