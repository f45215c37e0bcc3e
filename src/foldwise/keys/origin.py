"""Whether code belongs to a library or to the user, and whether it can read outside data."""

import sys
import sysconfig
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

_STANDARD = Path(sysconfig.get_path("stdlib")).resolve()
_IS_COMPILED = 1 << 8
"""CPython's Py_TPFLAGS_IMMUTABLETYPE, which no class written in Python has."""

_MODELLING = frozenset(
    {"catboost", "foldwise", "imblearn", "lightgbm", "numpy", "scipy", "sklearn", "xgboost"}
)
"""Packages whose classes and functions compute from their arguments alone, apart from readers."""
_VALUES = frozenset(
    {"builtins", "collections", "datetime", "decimal", "fractions", "pandas", "re", "types"}
)
"""Packages whose classes hold plain values, although their functions may read anything."""
_READING_MODULES = frozenset({"scipy.datasets", "scipy.io", "sklearn.datasets"})
_READERS = (
    *(np.fromfile, np.fromregex, np.genfromtxt, np.load, np.loadtxt, np.memmap),
    *(np.lib.format.open_memmap, pd.ExcelFile, pd.HDFStore, sparse.load_npz),
)


def release(module: str | None) -> str | None:
    """The version of the library that holds an imported module; None for the user's own code."""
    package = (module or "").partition(".")[0]
    if package == "__main__" or package not in sys.modules:
        return None
    # A namespace package has no file, and its parts may come from several distributions.
    home = package if getattr(sys.modules[package], "__file__", None) else module or ""
    names = getattr(sys.modules.get(home), "__dict__", {})
    version = names.get("__version__")
    return _release(home, names.get("__file__"), version if isinstance(version, str) else None)


def is_users(function: FunctionType) -> bool:
    file = function.__code__.co_filename
    is_generated = file.startswith("<") and not file.startswith("<frozen")
    # Not `__module__`, which decorators copy from the function that they wrap.
    return is_generated or release(function.__globals__.get("__name__")) is None


def library_name(value: Any) -> str | None:
    """The full name and version of a library's class or function, if they identify it."""
    module, name = str(value.__module__), value.__qualname__
    version = release(module)
    found: object = sys.modules.get(module) if version else None
    for part in name.split("."):
        found = getattr(found, part, None)
    # A class made at run time has the module of the library that made it, but is not found there.
    is_compiled = isinstance(value, type) and value.__flags__ & _IS_COMPILED
    return f"{module}.{name} {version}" if found is value or is_compiled else None


def is_self_contained(value: object, module: str) -> bool:
    """Whether a library's class or function is known to read nothing but its arguments."""
    # A compiled module may also be registered under a short name, as scikit-learn's `_loss` is.
    path = getattr(sys.modules.get(module), "__name__", module).split(".")
    is_known = path[0] in _MODELLING or (isinstance(value, type) and path[0] in _VALUES)
    is_reader = ".".join(path[:2]) in _READING_MODULES or any(value is each for each in _READERS)
    return is_known and not is_reader


@cache
def _release(module: str, file: str | None, version: str | None) -> str | None:
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names and (
        file is None
        or Path(file).resolve().is_relative_to(_STANDARD)
        or Path(file).parent.name in ("DLLs", "lib-dynload")
    ):
        return f"python {sys.version_info.major}.{sys.version_info.minor}"
    if file is None:
        return None
    if package in _MODELLING:
        return f"{package} {version}"
    path = Path(file).absolute()
    depth = module.count(".") + path.name.startswith("__init__.")
    root = path.parents[min(depth, len(path.parents) - 1)]
    if version and root.name in ("site-packages", "dist-packages"):
        return f"{package} {version}"
    return _distribution(root, path.relative_to(root).as_posix())


def _distribution(root: Path, file: str) -> str | None:
    """The name and version of the distribution in `root` that lists the file."""
    records = root.glob("*.dist-info/RECORD")
    # Likely names come first, so that few lists are read.
    for record in sorted(records, key=lambda each: file[:4] not in each.parent.name.lower()):
        if f"\n{file},".encode() in b"\n" + record.read_bytes():
            return record.parent.stem
    return None
