"""Sentences whose remedies each front end words in its own way."""

import shlex
import string
import sys
from collections.abc import Iterable, Mapping
from typing import Any

PYTHON_TERMS = {
    "a_holdout": "Study(..., holdout=0.2)",
    "a_space": "{{'max_depth': [2, 4, 8]}}",
    "add": "study.add(name, model)",
    "add_trimmed": "add fw.Trimmed(model, fraction={share})",
    "all_values": "values='all'",
    "as_classification": "task='classification'",
    "as_regression": "task='regression'",
    "audit": "study.audit()",
    "best_value": "values='best'",
    "convert_to_numbers": "Convert it, with pandas.to_numeric for example",
    "cv": "cv=",
    "encode_in_folds": "TargetEncoder in a pipeline does the same within each fold",
    "fewer_folds": "a smaller cv",
    "folds_asked": "cv",
    "fraction": "fraction=",
    "gap": "gap=",
    "get_probabilities": "Wrap it in CalibratedClassifierCV, or use scoring='accuracy'",
    "give_a_scorer": "Pass scoring=, or make the Study again with its data and scorer",
    "groups": "groups=",
    "groups_column": "groups",
    "ignore": "ignore=",
    "jobs": "n_jobs",
    "keep": "study.keep",
    "keep_copies_together": "pass groups=pd.util.hash_pandas_object({values}, index=False)",
    "keep_search": "study.keep",
    "label_metric": "scoring='f1', scoring='cost:fp=1,fn=5' or a scorer of your own",
    "leave_out": "drop it from X or leave it out of features=",
    "list_failures": "see .failed",
    "list_outliers": "study.outliers({name!r})",
    "list_rows": "see .to_frame()",
    "n_iter": "n_iter",
    "new_rows": "new_rows='later' or new_rows='groups'",
    "no_holdout": "holdout=None",
    "no_race": "with race=False",
    "otherwise_allow": "Otherwise pass allow=[{name!r}].",
    "path": "path=",
    "positive": "positive=",
    "remove": "study.remove(name)",
    "sample_weight": "sample_weight",
    "search": "study.search",
    "seed": "random_state",
    "task": "task=",
    "threshold": "threshold=",
    "try_thresholds": "study.thresholds({name!r})",
    "time_budget": "time_budget",
    "time_column": "time",
    "use_as_groups": "pass groups={values}",
    "use_as_time": "pass time={values}",
    "use_scoring": "scoring={metric!r}",
    "vary_seeds": "pass vary_seeds=True and add the models again",
    "window": "window=",
}
"""How Python spells each code. `cli/terms.py` has the command line's spelling of the same codes."""


class Message(str):
    """Text for Python users that keeps its template and fields, so that it can be reworded."""

    template: str
    fields: Mapping[str, Any]


def message(template: str, /, **fields: Any) -> Message:
    """Fill in a `str.format` template. A placeholder that is not a field is a code of the terms.

    Users' text goes into the fields, never into the template.
    """
    text = Message(_fill(template, fields, PYTHON_TERMS))
    text.template, text.fields = template, fields
    return text


def joined(separator: str, texts: Iterable[str]) -> Message:
    """Like `str.join`, but each part can still be reworded."""
    fields = {f"part{place}": text for place, text in enumerate(texts)}
    return message(separator.join(f"{{{name}}}" for name in fields), **fields)


def reword(text: Any, terms: Mapping[str, str]) -> Any:
    """A message, or an error's, in another front end's terms. Anything else stays as it is."""
    if isinstance(text, BaseException):
        return reword(text.args[0], terms) if len(text.args) == 1 else str(text)
    return _fill(text.template, text.fields, terms) if isinstance(text, Message) else text


def in_quotes(text: str) -> str:
    """As one word for this system's shell. To Windows' cmd, a single quote is just a letter."""
    if sys.platform == "win32":
        return '"' + text.replace('"', '""') + '"'
    return "'" + text.replace("'", "'\"'\"'") + "'"


def _fill(template: str, fields: Mapping[str, Any], terms: Mapping[str, str]) -> str:
    class Lookup(dict[str, Any]):
        def __missing__(self, code: str) -> str:
            return _Formatter().vformat(terms[code], (), self)

    return template.format_map(Lookup({name: reword(v, terms) for name, v in fields.items()}))


class _Formatter(string.Formatter):
    """In a term, `{name:shell}` is quoted so that it can be pasted into a command."""

    def format_field(self, value: Any, format_spec: str) -> Any:
        if format_spec != "shell":
            return format(value, format_spec)
        text = str(value)
        return text if shlex.quote(text) == text else in_quotes(text)
