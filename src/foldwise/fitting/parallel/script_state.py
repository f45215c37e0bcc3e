"""The settings of the user's process that a worker process takes on for each job."""

import importlib
import os
import sys
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from foldwise.fitting.parallel.remote import users_modules

ONE_THREAD = dict.fromkeys(
    (
        *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"),
        *("NUMBA_NUM_THREADS", "NUMEXPR_NUM_THREADS", "POLARS_MAX_THREADS"),
    ),
    "1",
)


@dataclass(frozen=True)
class ScriptState:
    """scikit-learn's configuration is not here, because `Work` applies it in threads too."""

    argv: list[str]
    path: list[str]
    folder: Path
    environment: dict[str, str]
    numpy_errors: dict[str, Any]
    pandas_options: dict[str, Any]

    @classmethod
    def capture(cls) -> Self:
        environment = os.environ | ONE_THREAD
        return cls(
            sys.argv, sys.path, Path.cwd(), environment, dict(np.geterr()), _pandas_options()
        )

    def apply(self) -> None:
        sys.argv[:], sys.path[:] = self.argv, self.path
        os.chdir(self.folder)
        for name in os.environ.keys() - self.environment.keys():
            del os.environ[name]
        os.environ.update(self.environment)
        np.seterr(**self.numpy_errors)
        with warnings.catch_warnings(action="ignore"):  # Some options are deprecated.
            for name, value in self.pandas_options.items():
                pd.set_option(name, value)
        # The user may have edited these since the last job.
        for module in users_modules():
            del sys.modules[module.__name__]
        importlib.invalidate_caches()


def _pandas_options() -> dict[str, Any]:
    """The options that can change a computation."""
    groups = ("compute", "future", "mode")
    names = [f"{group}.{name}" for group in groups for name in dir(getattr(pd.options, group))]
    with warnings.catch_warnings(action="ignore"):
        return {name: pd.get_option(name) for name in names}
