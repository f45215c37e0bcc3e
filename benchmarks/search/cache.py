"""Each tool's result on each sample, kept as one small file."""

import json
from pathlib import Path

CACHE = Path(".cache/search")


def _path(tool, model, sample):
    return CACHE / tool / model / f"{sample.name}.json"


def read(tool, model, sample):
    path = _path(tool, model, sample)
    return json.loads(path.read_text()) if path.exists() else None


def write(tool, model, sample, result):
    path = _path(tool, model, sample)
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".part")
    unfinished.write_text(json.dumps(result))
    unfinished.replace(path)
