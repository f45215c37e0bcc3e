import collections
import dataclasses
import enum
import functools
import logging
import re
import textwrap
import threading

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from foldwise.keys import fingerprint

X = np.arange(12.0).reshape(6, 2)


def run(source, file="<cell 1>"):
    """Run the source as a notebook would, and give its variables."""
    names = {"__name__": "__main__"}
    exec(compile(textwrap.dedent(source), file, "exec"), names)
    return names


def key(source):
    return fingerprint(run(source)["it"])


def test_values_that_python_calls_equal_or_prints_alike_differ():
    Colour = enum.Enum("Colour", "RED BLUE")
    Point = dataclasses.make_dataclass("Point", ["x"])
    values = [
        *(1, 1.0, True, "1", b"1", None, np.int64(1), np.float32(1), 0.0, -0.0, 10**5000),
        *([1], (1,), {1}, frozenset({1}), {1: 1}, [[1]], [1, [2]], [[1], 2], {1: 1}.keys()),
        *({"a": 1, "b": 2}, {"b": 2, "a": 1}, collections.OrderedDict(a=1, b=2)),
        *(re.compile("a"), re.compile("a", re.I), Colour.RED, Colour.BLUE, Point(1), Point(2)),
        *(np.log, np.log1p, np.mean, np.median, functools.partial(np.round, decimals=1)),
        *(functools.partial(np.round, decimals=2), {"a": 1}.get, {"a": 2}.get),
        *(np.random.RandomState(0), np.random.RandomState(1)),
        *(np.random.default_rng(0), np.random.default_rng(1)),
    ]
    assert len(set(map(fingerprint, values))) == len(values)


nested = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.sampled_from([0.0, 1.0, "", "a", "1"]),
    lambda inner: st.lists(inner, max_size=3) | st.tuples(inner, inner),
)


@given(nested, nested)
def test_keys_agree_exactly_when_values_do(first, second):
    assert fingerprint(first) == fingerprint(eval(repr(first)))
    assert (fingerprint(first) == fingerprint(second)) == (repr(first) == repr(second))


def test_sharing_does_not_count_and_the_values_in_a_cycle_do():
    def ring(*values):
        links = [[value] for value in values]
        for link, following in zip(links, links[1:] + links[:1], strict=True):
            link.append(following)
        return links[0]

    shared = [1, 2]
    assert fingerprint([shared, shared]) == fingerprint([[1, 2], [1, 2]])
    assert fingerprint(ring(1, 2)) == fingerprint(ring(1, 2)) != fingerprint(ring(1, 3))


def test_estimators_count_with_what_get_params_leaves_out():
    with sklearn.config_context(enable_metadata_routing=True):
        routed = [Ridge().set_fit_request(sample_weight=asks) for asks in (True, False)]
    models = [
        *(Ridge(), Ridge(2.0), *routed, StandardScaler()),
        StandardScaler().set_output(transform="pandas"),
        *(make_pipeline(FunctionTransformer(f), Ridge()) for f in (np.log, np.sqrt)),
        *(FrozenEstimator(Ridge().fit(X, X[:, 0] * scale)) for scale in (1, 2)),
    ]
    assert len(set(map(fingerprint, models))) == len(models)
    assert fingerprint(Ridge().set_params(alpha=2.0)) == fingerprint(Ridge(2.0))


@pytest.mark.parametrize(
    "name", ["xgboost.XGBRegressor", "lightgbm.LGBMRegressor", "catboost.CatBoostRegressor"]
)
def test_boosters(name):
    module, kind = name.split(".")
    booster = getattr(pytest.importorskip(module), kind)
    assert fingerprint(booster(max_bin=9)) == fingerprint(booster(max_bin=9))
    assert fingerprint(booster(max_bin=9)) != fingerprint(booster(max_bin=10))


def test_versions_and_global_output_setting_count(monkeypatch):
    before = fingerprint(1), fingerprint(pd.cut)
    with sklearn.config_context(transform_output="pandas"):
        assert fingerprint(1) != before[0]
    monkeypatch.setattr(pd, "__version__", "99")
    assert fingerprint(1) == before[0]
    assert fingerprint(pd.cut) != before[1]
    monkeypatch.setattr(sklearn, "__version__", "99")
    assert fingerprint(1) != before[0]


EDITS = {
    "constant": "it = lambda X: X * @",
    "default": "it = lambda X, k=@: X * k",
    "keyword default": "it = lambda X, *, k=[@]: X * k",
    "closure": "it = (lambda k: lambda X: X * k)(@)",
    "global in a comprehension": "K = @\nit = lambda X: [x * K for x in X]",
    "helper's helper": "a = lambda: @\nb = lambda: a()\nit = lambda: b()",
    "recursion": "def a(n): return b(n)\ndef b(n): return a(n - @)\nit = a",
    "lru_cache": "import functools\nit = functools.lru_cache(lambda: @)",
    "library decorator": "import contextlib\nit = contextlib.contextmanager(lambda: (yield @))",
    "dispatch": "import functools\nit = functools.singledispatch(len)\nit.register(int, lambda: @)",
    "vectorize": "import numpy\nit = numpy.vectorize(lambda x: x * @)",
    "base class": "class A:\n def f(self): return @\nclass B(A): pass\nit = B()",
    "property": "class A:\n p = property(lambda self: @)\nit = A()",
    "static method": "class A:\n f = staticmethod(lambda: @)\nit = A",
    "bound method": "class A:\n def f(self): pass\na = A()\na.k = @\nit = a.f",
    "slots": "class A:\n __slots__ = ['k']\nit = A()\nit.k = @",
    "hidden state": "class A:\n def __getstate__(self): return {}\nit = A()\nit.k = @",
    "function attribute": "def it(): return it.k\nit.k = @",
    "lookup's index": "import pandas\nS = pandas.Series([5], index=[@])\nit = lambda x: x.map(S)",
    "query": "limit = @\nit = lambda X: X.eval('a > \\x40limit')",
    "globals()": "K = @\nit = lambda name: globals()[name]",
    "counter that is read": "N = @\ndef it():\n global N\n N += 1\n return N",
    "log that a helper reads": "L = [@]\nsize = lambda: L[0]\ndef it():\n L.append(1)\n size()",
    "index of a write": "K = @\nL = {}\ndef it(): L[K] += 1",
    "table's add": "import pandas\nS = pandas.Series([@])\nit = lambda X: S.add(X)",
    "add of a table in a dict": "import numpy\nD = {0: numpy.ones(@)}\nit = lambda X: D[0].add(X)",
    "partial": "import functools\nit = functools.partial(lambda k: k, k=[@])",
    "parameter read through get_params": """
        from sklearn.base import BaseEstimator
        class A(BaseEstimator):
            def __init__(self, k): self.k = k
            def fit(self): return self.get_params()
        it = A(@)""",
    "own append": "class A:\n def append(self): return @\na = A()\nit = lambda: a.append()",
    "parameter that a base reads": """
        from sklearn.linear_model import Ridge
        class A(Ridge):
            def fit(self, X, y):
                self.alpha += 1
                return super().fit(X, y)
        it = A(@)""",
    "data that a base reads": """
        import collections
        class A(collections.UserDict):
            def put(self, key): self.data[key] = 0
        it = A(k=@)""",
}


@pytest.mark.parametrize("source", EDITS.values(), ids=EDITS)
def test_an_edit_changes_the_key_and_a_rerun_does_not(source):
    one, again, two = (key(source.replace("@", digit)) for digit in "112")
    assert one == again != two


def test_a_class_from_bare_exec_is_the_users():
    spaces = [{}, {}]
    for digit, names in enumerate(spaces):
        exec(f"class A:\n def f(self): return {digit}", names)
    assert fingerprint(spaces[0]["A"]) != fingerprint(spaces[1]["A"])


def test_layout_comments_and_unused_globals_do_not_count():
    plain = "def it(x):\n if x: return [1, x]\n return 2\nother = 1"
    spread = """
        other = 2

        def it(x):
            '''What it does.'''
            if x:  # Why.
                return [
                    1,
                    x,
                ]
            return 2
    """
    assert key(plain) == fingerprint(run(spread, "<cell 9>")["it"])


def test_logs_and_counters_are_not_inputs():
    names = run("""
        import collections, logging, threading, types
        from sklearn.base import BaseEstimator
        CALLS, COUNTS, BY_NAME, TOTAL = [], collections.Counter(), {"fit": []}, 0
        STATE, LOCK, LOG = types.SimpleNamespace(n=0), threading.Lock(), logging.getLogger("a")
        def counter():
            n = 0
            def count(log=[]):
                nonlocal n
                n += 1
                log.append(1)
            return count
        count = counter()
        class Model(BaseEstimator):
            fits = 0
            seen = []
            def fit(self):
                global TOTAL
                with LOCK:
                    TOTAL += 1
                CALLS.append(1)
                COUNTS["fit"] += 1
                BY_NAME["fit"].append(1)
                STATE.n += 1
                type(self).fits += 1
                Model.seen.append(1)
                LOG.info("fitted")
                count()
    """)
    model = names["Model"]()
    before = fingerprint(model)
    model.fit()
    assert names["TOTAL"] == model.fits == 1
    assert fingerprint(model) == before


def test_a_log_that_is_a_parameter_is_not_an_input():
    class Logged(Ridge):
        def __init__(self, log, alpha=1.0):
            super().__init__(alpha)
            self.log = log

        def fit(self, X, y):
            self.log.append(len(X))

    def logged(X, log):
        log.append(len(X))

    for make in (Logged, lambda log: functools.partial(logged, log=log)):
        assert fingerprint(make([])) == fingerprint(make([6]))


def test_loggers_and_locks_force_no_refit():
    assert fingerprint(threading.Lock()) == fingerprint(threading.Lock())
    assert fingerprint(logging.getLogger("a")) == fingerprint(logging.getLogger("b"))


def test_what_cannot_be_hashed_equals_only_itself():
    first, second = ((n for n in range(3)) for _ in range(2))
    assert fingerprint(first) == fingerprint(first) != fingerprint(second)
    assert len({fingerprint(n for n in range(3)) for _ in range(5)}) == 5


def test_the_index_counts_only_with_user_code():
    def follows_the_index(step):
        return fingerprint(step, index=pd.Index([1])) != fingerprint(step, index=pd.Index([2]))

    assert follows_the_index(FunctionTransformer(lambda X: X.join(X)))
    assert not follows_the_index(FunctionTransformer(np.log1p))
