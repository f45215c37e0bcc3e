"""Whose code a module is: a library's, which its version names, or the user's own."""

import hashlib
import sys
import sysconfig
from functools import cache
from pathlib import Path
from types import FunctionType

_STANDARD = Path(sysconfig.get_path("stdlib")).resolve()
_PYTHON = f"python {sys.version_info.major}.{sys.version_info.minor}"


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
    # Not `__module__`, which decorators copy from the function that they wrap.
    return release(function.__globals__.get("__name__")) is None


def is_library_class(kind: type) -> bool:
    """Whether a library's version and this name say all about the class."""
    if release(kind.__module__) is None:
        return False
    found: object = sys.modules.get(kind.__module__)
    for name in kind.__qualname__.split("."):
        found = getattr(found, name, None)
    # A class made at run time takes the module of the library that made it.
    return found is kind or kind.__module__ == "builtins"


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
