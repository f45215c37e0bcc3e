"""The library's messages name Python arguments; here they come to name flags and commands."""

import re
from typing import Any

import foldwise as fw

_FLAGS = {
    "task": "--task",
    "scoring": "--scoring",
    "groups": "--groups",
    "positive": "--positive",
    "cv": "--folds",
    "path": "--study",
    "margin": "--margin",
    "ignore": "--ignore",
    "fraction": "--fraction",
    "threshold": "--threshold",
    "values": "--keep-values",
}
# `name=` or `name='word'`, standing free: not inside a SPEC, a call or a quoted name.
_ARGUMENT = re.compile(rf"(?:(?<!\S)|(?<= \())({'|'.join(_FLAGS)})=(?:'(\w+)'|(?![\w'\"(\[<]))")
_PREFIX = re.compile(r"(?<!\w)(?:model__)+")
"""What stands before a stock model's own parameters."""
_CELL = re.compile(r"model__(?:\S| (?=\S))*(?=  )")
"""The rest of a table's cell, which must keep its width."""
_PHRASES = {
    r"see study\.outliers\(\)": "see `foldwise outliers`",
    r"; see \.(to_frame\(\)|failed)": "; --json lists them",
    r"add fw\.Trimmed\(model, fraction=([\d.]+)\)": r"add its SPEC with the parameter trim=\1",
    r"study\.add\(name, model\)": "foldwise add STUDY SPEC",
    r"study\.remove\(name\)": "`foldwise remove STUDY NAME`",
    r"with study\.keep": "with `foldwise sweep --keep`",
    r", as in study\.sweep\(.*?\)\)": "",
    r"Study\(\.\.\., holdout=0\.2\)": "`foldwise run --holdout 0.2` and a new --study",
    r"holdout=None": "--holdout 0",
    r"a smaller cv": "fewer --folds",
    r"cv was": "--repeats x --folds was",
    r"random_state was": "--seed was",
    r"(made with|made without|folds:|;) sample_weight\b": r"\1 --weight",
    r"^n_jobs\b": "--jobs",
    r"Convert it, with pandas\.to_numeric for example": "Check --target, --task and --scoring",
    r"^sample_weight\b": "--weight",
    r"Wrap it in CalibratedClassifierCV, or choose a scoring": "Choose a --scoring",
}


def in_flags(message: str) -> str:
    for python, words in _PHRASES.items():
        message = re.sub(python, words, message)
    return _ARGUMENT.sub(lambda found: f"{_FLAGS[found[1]]} {found[2] or ''}".strip(), message)


def result_text(result: Any) -> str:
    text = _CELL.sub(lambda cell: without_prefix(cell[0]).ljust(len(cell[0])), str(result))
    return in_flags(without_prefix(text))


def without_prefix(value: Any) -> Any:
    """Text or JSON with `max_depth` for `model__max_depth`."""
    if isinstance(value, dict):
        return {without_prefix(key): without_prefix(each) for key, each in value.items()}
    if isinstance(value, list):
        return [without_prefix(each) for each in value]
    return _PREFIX.sub("", value) if isinstance(value, str) else value


def full_name(study: "fw.Study", printed: str) -> str:
    """The study's name for a sweep, or one of its values, that was printed without the prefix."""
    if printed in study.names:
        return printed
    for label in sorted(study.sweeps, key=len, reverse=True):
        if printed.startswith(short := without_prefix(label)):
            return label + printed.removeprefix(short)
    return printed
