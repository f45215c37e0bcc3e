"""How often a sound table stops the command line, and what drift is reported."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from click.testing import CliRunner

import foldwise as fw
from benchmarks.audit import tables
from foldwise.cli import main

_SIZES = (150, 500, 2000, 1_000_000)
_HALVED_ROWS = (120, 400, 2000)


def _stop(table):
    """What `foldwise run` says if it stops, or an empty text."""
    with tempfile.TemporaryDirectory() as folder:
        table.frame.to_csv(path := Path(folder, "table.csv"), index=False)
        flags = ["--target", "target", "--model", "constant", "--repeats", "1", "--jobs", "1"]
        result = CliRunner().invoke(main, ["run", str(path), *flags, *table.flags])
    return " ".join(result.stderr.partition("Error:")[2].split())[:230] * bool(result.exit_code)


def report_sound(half, draws):
    stops = []
    for name in tables.NAMES[half]:
        whole, random = tables.load(name), np.random.default_rng(0)
        for n_rows in sorted({min(size, len(whole.frame)) for size in _SIZES}):
            is_whole = n_rows == len(whole.frame)
            for _ in range(1 if is_whole else draws):
                stops.append((name, n_rows, is_whole, _stop(whole.sample(n_rows, random))))
    found = pd.DataFrame(stops, columns=["table", "rows", "whole table", "message"])
    stopped = found["message"].astype(bool)
    summary = stopped.groupby(found["whole table"]).agg(runs="size", stopped="mean")
    return [found[stopped], summary]


def _drift(old, new):
    unused = np.random.default_rng(0).random(len(old))  # Drift takes no target.
    study = fw.Study(old.drop(columns="target"), unused, repeats=1, holdout=None, n_jobs=1)
    audit = study.audit(new.drop(columns="target", errors="ignore"))
    drifted = [each.column for each in audit.findings if each.kind == "drift"]
    low, high = audit.drift.interval or (None, None)
    return {"alarm": bool(drifted), "AUC": audit.drift.auc, "low": low, "high": high, "in": drifted}


def report_drift(half, draws):
    halves = []
    for name in tables.NAMES[half]:
        for draw in range(draws):
            frame = tables.load(name).frame.sample(frac=1, random_state=draw)
            frame = frame.iloc[: _HALVED_ROWS[draw % 3]]
            halves.append({"rows": _HALVED_ROWS[draw % 3]} | _drift(frame[::2], frame[1::2]))
    alarms = pd.DataFrame(halves).groupby("rows")["alarm"].agg(halves="size", alarms="mean")
    alarms.loc["all"] = len(halves), np.mean([each["alarm"] for each in halves])
    bikes = tables.load("bikes").frame
    years = [bikes[bikes["yr"] == year].drop(columns=["yr", "dteday"]) for year in (0, 1)]
    known = {
        "Mercedes": _drift(tables.load("mercedes").frame, tables.read("mercedes-test.csv")),
        "two years of bikes, without year or date": _drift(*years),
    }
    return [alarms, pd.DataFrame(known).T]
