"""The cached results as tables. A loss is given relative to the peer's on the same sample."""

import numpy as np
import pandas as pd

from benchmarks.search import cache


def against(peer, model, tools, samples, by=None):
    """One row for each tool, over the samples that both it and the peer have."""
    rows = [
        {"tool": tool, "rows": sample.n_rows, "table": sample.table}
        | {"loss": ours["loss"] / theirs["loss"] - 1, "time": ours["seconds"] / theirs["seconds"]}
        for tool in tools
        for sample in samples
        if (ours := cache.read(tool, model, sample)) and (theirs := cache.read(peer, model, sample))
    ]
    if not rows:
        return pd.DataFrame()
    return (
        pd.DataFrame(rows)
        .groupby(["tool", *[by] * bool(by)], sort=False)
        .apply(_summarise, include_groups=False)
    )


def _summarise(results):
    loss = 100 * results["loss"]
    return pd.Series(
        {
            "samples": len(results),
            "mean loss %": loss.mean(),
            "standard error": loss.sem(),
            "median loss %": loss.median(),
            "lower in %": 100 * (loss < 0).mean(),
            "mean time": results["time"].mean(),
            "longest time": results["time"].max(),
        }
    )


def time_to_match(model, samples):
    """Optuna's loss after several multiples of the time that `SearchCV` took, and how often it
    has matched it by then. It starts at 50 trials, which is about twice that time."""
    pairs = [
        (cache.read("foldwise", model, each), cache.read("optuna", model, each)) for each in samples
    ]
    rows = {}
    for multiple in (2, 3, 4):
        gaps = [
            _loss_after(theirs, multiple * ours["seconds"]) / ours["loss"] - 1
            for ours, theirs in pairs
            if ours and theirs and theirs["stopped"] >= multiple * ours["seconds"]
        ]
        if gaps:
            rows[f"Optuna at {multiple}x our time"] = {
                "samples": len(gaps),
                "its mean loss %": 100 * np.mean(gaps),
                "matches in %": 100 * np.mean(np.array(gaps) <= 0),
            }
    return pd.DataFrame(rows).T


def _loss_after(result, seconds):
    made = [choice for choice in result["choices"] if choice["seconds"] <= seconds]
    return (made or result["choices"][:1])[-1]["loss"]
