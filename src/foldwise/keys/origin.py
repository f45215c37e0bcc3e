"""Whose code a module is: a library's, which its version names, or the user's own."""

import hashlib
import sys
import sysconfig
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import FunctionType

_STANDARD = Path(sysconfig.get_path("stdlib")).resolve()
_PYTHON = f"python {sys.version_info.major}.{sys.version_info.minor}"
_IS_COMPILED = 1 << 8
"""CPython's Py_TPFLAGS_IMMUTABLETYPE, which no class written in Python has."""


def release(module: str | None) -> str | None:
    """The version of the library that holds an imported module; None for the user's own code."""
    package = (module or "").partition(".")[0]
    if package == "__main__" or package not in sys.modules:
        return None
    # A namespace package has no file, and its parts may come from several distributions.
    home = package if getattr(sys.modules[package], "__file__", None) else module or ""
    names = getattr(sys.modules.get(home), "__dict__", {})
    version = names.get("__version__")
    found = _release(home, names.get("__file__"), version if isinstance(version, str) else None)
    return found or _build(getattr(sys.modules.get(module or ""), "__file__", None))


def is_users(function: FunctionType) -> bool:
    file = function.__code__.co_filename
    is_generated = file.startswith("<") and not file.startswith("<frozen")
    # Not `__module__`, which decorators copy from the function that they wrap.
    return is_generated or release(function.__globals__.get("__name__")) is None


def is_library_class(kind: type) -> bool:
    """Whether a library's version and this name say all about the class."""
    # Cython's shared metaclass has a descriptor where its module's name should be.
    module: object = kind.__module__
    if kind.__flags__ & _IS_COMPILED or not isinstance(module, str):
        return True
    if release(module) is None:
        return False
    found: object = sys.modules.get(module)
    for name in kind.__qualname__.split("."):
        found = getattr(found, name, None)
    # A class made at run time takes the module of the library that made it.
    return found is kind


@cache
def _build(file: str | None) -> str | None:
    """The user's compiled module has no code to read, so its bytes serve as its version."""
    if file is None or not file.endswith(tuple(EXTENSION_SUFFIXES)):
        return None
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


@cache
def _release(module: str, file: str | None, version: str | None) -> str | None:
    package = module.partition(".")[0]
    if package in sys.stdlib_module_names and (
        file is None
        or Path(file).resolve().is_relative_to(_STANDARD)
        or Path(file).parent.name in ("DLLs", "lib-dynload")
    ):
        return _PYTHON
    if file is None:
        return None
    if package == "foldwise":
        return f"foldwise {version}"
    path = Path(file).absolute()
    depth = module.count(".") + path.name.startswith("__init__.")
    root = path.parents[min(depth, len(path.parents) - 1)]
    if owner := _distribution(root, path.relative_to(root).as_posix()):
        return f"{owner} {version}"
    # System packages often come without a list of their files.
    return version if root.name in ("site-packages", "dist-packages") else None


def _distribution(root: Path, file: str) -> str | None:
    """The name and version of the distribution in `root` that lists the file."""
    # Likely names come first, so that few lists are read.
    for folder in sorted(root.glob("*.dist-info"), key=lambda each: _unlike(each.name, file)):
        record = folder / "RECORD"
        listed = b"\n" + record.read_bytes() if record.is_file() else b""
        if f"\n{file},".encode() in listed:
            # What is installed from a folder or a repository changes under the same version.
            is_direct = (folder / "direct_url.json").exists()
            return folder.stem + (hashlib.sha256(listed).hexdigest() if is_direct else "")
    return None


def _unlike(distribution: str, file: str) -> tuple[bool, bool]:
    return not distribution.lower().startswith(file[:4]), distribution[0].lower() != file[0]
