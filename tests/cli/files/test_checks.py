import numpy as np
import pandas as pd

from foldwise.cli.files.checks import looks_like_id

RANDOM = np.random.default_rng(0)
Y = pd.Series(RANDOM.normal(size=60))


def test_row_ids():
    def is_id(values, name="a"):
        return looks_like_id(pd.Series(map(str, values), name=name))

    assert is_id(range(0, 600, 7))
    assert looks_like_id(pd.Series(RANDOM.permutation(60), name="a"))
    assert not looks_like_id(pd.Series(RANDOM.permutation(60) ** 2, name="a"))
    assert is_id(RANDOM.permutation(60))
    assert is_id(f"K{number}" for number in range(60))
    assert is_id([9, 3, 70], "PassengerId")
    assert not is_id([9, 3, 70], "paid")
    assert not is_id(Y)
    assert not is_id(f"{day} Jan 2024" for day in range(1, 30))
    assert not is_id([1, 1, *range(2, 60)], "id")
