"""Every public name has a complete docstring, and its example runs."""

import dataclasses
import doctest
import inspect
import re

import matplotlib.pyplot as plt
import pytest

import foldwise as fw
from foldwise.analyses.audit.result import Drift
from foldwise.analyses.decision import Decision
from foldwise.analyses.holdout.looks import Holdout
from foldwise.leaks import Finding

# Other modules of foldwise call these methods. Users do not.
INTERNAL_METHODS = {"card", "describe", "of", "recommendation"}


def members_of(cls):
    """The methods and properties that foldwise defines, without those from scikit-learn."""
    for name in dir(cls):
        owner = next(each for each in cls.__mro__ if name in vars(each))
        if name.startswith("_") or name in INTERNAL_METHODS:
            continue
        member = getattr(cls, name)
        code = member.fget if isinstance(member, property) else member
        is_generated = re.fullmatch(r"set_\w+_request", name)
        if owner.__module__.startswith("foldwise") and callable(code) and not is_generated:
            yield name, member


def public_objects():
    exported = [getattr(fw, name) for name in fw.__all__ if name != "datasets"]
    for each in [*exported, fw.datasets.noisy_sine, Holdout, Decision, Finding, Drift]:
        yield each.__name__, each
        for name, member in members_of(each) if inspect.isclass(each) else ():
            yield f"{each.__name__}.{name}", member


PUBLIC = dict(public_objects())
PROPERTIES = [name for name, each in PUBLIC.items() if isinstance(each, property)]
CALLABLES = [name for name in PUBLIC if name not in PROPERTIES]
DATACLASSES = [name for name in CALLABLES if dataclasses.is_dataclass(PUBLIC[name])]


def entries(documented, heading):
    """The names that a numpydoc section lists with a type and a description."""
    pattern = rf"^{heading}\n-+\n(.*?)(?=^\w+\n-+$|\Z)"
    section = re.search(pattern, inspect.getdoc(documented), re.MULTILINE | re.DOTALL)
    return re.findall(r"^\**(\w+) : .+\n    \S", section[1], re.MULTILINE) if section else []


def parameters_of(each):
    """Users pass no arguments of their own to results, errors or the holdout."""
    is_error = inspect.isclass(each) and issubclass(each, Exception)
    if is_error or dataclasses.is_dataclass(each) or each is Holdout:
        return []
    return [name for name in inspect.signature(each).parameters if name != "self"]


@pytest.mark.parametrize("name", ["foldwise", *CALLABLES])
def test_has_an_example_that_runs(name, tmp_path, monkeypatch):
    text = inspect.cleandoc(PUBLIC.get(name, fw).__doc__ or "")
    assert "\nExamples\n--------\n>>> import foldwise as fw\n" in text
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    report = []
    try:
        outcome = runner.run(example, out=report.append)
    finally:
        plt.close("all")
    assert not outcome.failed, "".join(report)


@pytest.mark.parametrize("name", CALLABLES)
def test_documents_its_parameters_in_order(name):
    assert entries(PUBLIC[name], "Parameters") == parameters_of(PUBLIC[name])


@pytest.mark.parametrize("name", DATACLASSES)
def test_lists_attributes_that_exist(name):
    listed = set(entries(PUBLIC[name], "Attributes"))
    assert listed
    assert listed <= {field.name for field in dataclasses.fields(PUBLIC[name])}


def test_every_property_has_a_docstring():
    assert [name for name in PROPERTIES if not inspect.getdoc(PUBLIC[name])] == []
