"""Keys across real processes, with edited modules and upgraded libraries."""

import json
import os
import subprocess
import sys

import pytest

SCRIPT = """
import dataclasses, enum, json, logging, threading
import numpy as np, pandas as pd
from scipy.special import expit
from scipy.stats import norm
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.feature_extraction.text import CountVectorizer
import helpers, installed, package.late
from foldwise.keys import fingerprint

Size = enum.Enum("Size", "SMALL LARGE HUGE")
LOCK, LOG = threading.Lock(), logging.getLogger(__name__)

@dataclasses.dataclass
class Options:
    sizes: set = dataclasses.field(default_factory=lambda: set(Size))

class Step(TransformerMixin, BaseEstimator):
    def get_feature_names_out(self, names=None):
        return names

    def transform(self, X):
        with LOCK:
            LOG.info(Options())
        return [norm.cdf(expit(X[c])) for c in X if c in {"a", "b", "c", "d"}]

X = np.arange(40.0).reshape(20, 2)
objects = {
    "own class": Step().set_output(transform="pandas"),
    "values": [{"a", "b", "c"}, Options(), np.random.RandomState(0), np.random.default_rng(0)],
    "table": pd.DataFrame({"a": ["x", "y"], "b": pd.Categorical(["u", "v"])}),
    "fitted": [
        RandomForestRegressor(2, random_state=0).fit(X, X[:, 0]),
        HistGradientBoostingRegressor(max_iter=1, random_state=0).fit(X, X[:, 0]),
        CountVectorizer().fit(["some words"]),
    ],
    "edited helper": lambda X: helpers.scale(X),
    "other helper": lambda X: helpers.same(X),
    "helper in a package": lambda X: package.late.shift(X),
    "library": installed.function,
    "unhashable": (n for n in range(3)),
}
print(json.dumps({name: fingerprint(value) for name, value in objects.items()}))
"""


def keys_in_new_process(folder, hash_seed, edition):
    files = {
        "script.py": "\n" * hash_seed + SCRIPT,
        "helpers.py": f"K = {edition}\ndef scale(X): return X * K\ndef same(X): return X",
        "package/__init__.py": "",
        "package/late.py": f"def shift(X): return X + {edition}",
        # A library counts by its version, whatever its code.
        "libraries/installed.py": f"def function(): return {hash_seed}",
        f"libraries/other_name-{edition}.0.dist-info/RECORD": "installed.py,,\n",
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    path = os.pathsep.join([str(folder / "libraries"), *sys.path])
    env = os.environ | {"PYTHONHASHSEED": str(hash_seed), "PYTHONPATH": path}
    done = subprocess.run([sys.executable, folder / "script.py"], env=env, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    first = keys_in_new_process(tmp_path_factory.mktemp("first"), hash_seed=1, edition=1)

    def names(**options):
        keys = keys_in_new_process(tmp_path_factory.mktemp("later"), **options)
        return {name for name in first if keys[name] != first[name]}

    return names


def test_a_rerun_gives_the_same_keys(changed):
    assert changed(hash_seed=2, edition=1) == set()


def test_edits_and_upgrades_change_only_the_keys_that_use_them(changed):
    assert changed(hash_seed=3, edition=2) == {"edited helper", "helper in a package", "library"}
