import functools
import importlib
import subprocess
import sys
import textwrap

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from foldwise.keys import fingerprint, freeze

NOTEBOOK = """
import dataclasses, functools
import numpy as np, pandas as pd

@dataclasses.dataclass
class Options:
    extra: list

CALLS, OPTIONS, WEIGHTS, LOOKUP = [], Options([10]), np.array([100]), pd.Series({"a": 1000})
columns = ["a"]

@functools.lru_cache
def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)

def helper(X, more=OPTIONS.extra):
    CALLS.append(1)
    return sum(X[c] for c in columns) + OPTIONS.extra[0] + more[0] + WEIGHTS[0] + LOOKUP["a"]

def features(X, scale):
    return scale * helper(X) + (fibonacci(80) > 0)

it = functools.partial(features, scale=2)
"""
ROW, EXPECTED = {"a": 1, "b": 5}, 2 * 1121 + 1


def run(source):
    names = {"__name__": "__main__"}
    exec(textwrap.dedent(source), names)
    return names


def test_each_turn_of_a_loop_keeps_its_own_values():
    names = run("""
        from foldwise.keys import freeze
        frozen = []
        for column in "ab":
            frozen.append(freeze(lambda X: X[column]))
    """)
    closures = []
    for column in "ab":
        closures.append(freeze(lambda X: X[column]))  # noqa: B023
    assert [f(ROW) for f in names["frozen"] + closures] == [1, 5, 1, 5]


def test_later_changes_reach_neither_result_nor_key_and_logs_stay_shared():
    names = run(NOTEBOOK)
    key, frozen = fingerprint(names["it"]), freeze(names["it"])
    changes = "columns.append('b'); OPTIONS.extra[0] = WEIGHTS[0] = LOOKUP['a'] = 0; helper = None"
    exec(changes, names)
    assert frozen(ROW) == EXPECTED
    assert names["CALLS"] == [1]
    assert fingerprint(frozen) == fingerprint(freeze(frozen)) == key != fingerprint(names["it"])


def test_it_runs_in_a_fresh_process():
    code = f"import pickle, sys; print(pickle.load(sys.stdin.buffer)({ROW}))"
    pickled = cloudpickle.dumps(freeze(run(NOTEBOOK)["it"]))
    done = subprocess.run([sys.executable, "-c", code], input=pickled, capture_output=True)
    assert done.stdout.split() == [str(EXPECTED).encode()], done.stderr.decode()


def test_logs_in_cells_and_defaults_stay_shared():
    count, calls, given = 0, [], []

    def function(log=given):
        nonlocal count
        count += 1
        calls.append(1)
        log.append(1)

    freeze(function)()
    assert (count, calls, given) == (1, [1], [1])


def test_logs_in_a_partial_a_lambda_and_a_set_stay_shared():
    bound, calls, seen = [], [], set()
    freeze(functools.partial(lambda log: log.append(1), log=bound))()
    freeze(lambda: calls.append(1) or seen.add(1))()
    assert (bound, calls, seen) == ([1], [1], {1})


def test_a_query_keeps_the_variable_that_it_names():
    names = run("limit = 1\nit = lambda X: X.query('a > @limit')")
    frozen = freeze(names["it"])
    names["limit"] = 0
    assert frozen(pd.DataFrame({"a": [1, 2]})).a.tolist() == [2]


def test_a_global_counter_stays_shared_unless_it_is_read():
    names = run("""
        N = 0
        def count():
            global N
            N += 1
        def counted():
            count()
            return N
    """)
    freeze(names["count"])()
    assert (freeze(names["counted"])(), names["N"]) == (2, 1)


def test_helpers_that_share_state_go_on_sharing_it():
    seen = []

    def write():
        seen.append(1)

    def function():
        write()
        return len(seen)

    assert freeze(function)() == 1
    assert seen == []


def test_a_function_that_uses_its_modules_lock_still_pickles(tmp_path, monkeypatch):
    source = "import threading\nLOCK = threading.Lock()\ndef f():\n with LOCK: return 1"
    (tmp_path / "locking.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    frozen = freeze(importlib.import_module("locking").f)
    assert cloudpickle.loads(cloudpickle.dumps(frozen))() == 1


@pytest.mark.parametrize("other", [np.log, np.mean, functools.wraps, Ridge, Ridge().fit, None])
def test_other_callables_come_back_unchanged(other):
    assert freeze(other) is other
