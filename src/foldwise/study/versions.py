"""Which versions of the libraries made a study's predictions."""

import platform
import sys

from foldwise.fitting import BOOSTERS
from foldwise.store import Store

_LIBRARIES = ("foldwise", "sklearn", "numpy", "scipy", "pandas", *BOOSTERS)


def note_versions(store: Store) -> None:
    loaded = {name: sys.modules[name].__version__ for name in _LIBRARIES if sys.modules.get(name)}
    noted = store.settings.get("versions", {})
    for name, version in (loaded | {"Python": platform.python_version()}).items():
        if version not in noted.setdefault(name, []):
            noted[name].append(version)
    store.settings["versions"] = noted


def versions_used(store: Store) -> dict[str, str]:
    noted = store.settings.get("versions", {})
    return {name.replace("sklearn", "scikit-learn"): ", ".join(noted[name]) for name in noted}
