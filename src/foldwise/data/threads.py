"""Keep compiled libraries from taking more cores than they should."""

import sys
from contextlib import AbstractContextManager
from functools import lru_cache
from typing import Any

from joblib import cpu_count
from threadpoolctl import ThreadpoolController


def limit_threads(most: int = 1, user_api: str | None = None) -> AbstractContextManager[Any]:
    """Limit BLAS for the process and OpenMP for this thread, even outside a `with` block."""
    return _controller(len(sys.modules)).limit(limits=most, user_api=user_api)


@lru_cache(maxsize=1)
def _controller(_imports: int) -> ThreadpoolController:
    """Finding the libraries takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


def count_workers(n_jobs: int) -> int:
    """The number of workers that `n_jobs` means in joblib, but at most one per core."""
    cores = cpu_count()
    return min(n_jobs, cores) if n_jobs > 0 else max(1, cores + 1 + n_jobs)
