import ast
import pickle
import string
from pathlib import Path

import foldwise as fw
from foldwise.cli.terms import FLAG_TERMS
from foldwise.data.messages import PYTHON_TERMS, message, reword


def test_every_code_has_both_spellings():
    assert FLAG_TERMS.keys() == PYTHON_TERMS.keys()


def test_every_placeholder_in_the_source_is_a_field_or_a_code():
    checked = 0
    for file in Path(fw.__file__).parent.rglob("*.py"):
        for call in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            is_message = isinstance(call, ast.Call) and getattr(call.func, "id", "") == "message"
            if is_message and isinstance(call.args[0], ast.Constant):
                names = {name for _, name, _, _ in string.Formatter().parse(call.args[0].value)}
                fields = {keyword.arg for keyword in call.keywords}
                assert names - fields <= {None, *PYTHON_TERMS}, f"{file}:{call.lineno}"
                checked += 1
    assert checked > 30


def test_a_remedy_is_reworded_through_errors_and_the_users_text_is_not():
    inner = fw.FoldwiseError(message("{name!r} needs {no_holdout}.", name="{task} holdout=None"))
    outer = pickle.loads(pickle.dumps(fw.FoldwiseError(message("Stop. {error}", error=inner))))
    assert str(outer) == "Stop. '{task} holdout=None' needs holdout=None."
    assert reword(outer, FLAG_TERMS) == "Stop. '{task} holdout=None' needs --holdout 0."
