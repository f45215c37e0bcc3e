import pytest

from foldwise.data.errors import FoldwiseError, require, unknown


def test_an_unknown_name_gets_a_guess_and_the_choices():
    message = str(unknown("candidate", "rigde", ["ridge", "forest"]))
    assert "Did you mean 'ridge'?" in message
    assert "'ridge', 'forest'" in message
    assert "mean 'ridge__alpha'" in str(unknown("parameter", "alpha", ["memory", "ridge__alpha"]))


def test_a_missing_package_names_its_extra():
    with pytest.raises(FoldwiseError, match=r"\[excel\]"):
        require("a_package_that_is_not_there", "excel")
