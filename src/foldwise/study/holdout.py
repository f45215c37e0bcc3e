"""The rows that were set aside, and the count of looks at them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from foldwise.data.errors import FitError, FoldwiseError
from foldwise.data.predictions import Failure, Predictions, average
from foldwise.data.rows import Array
from foldwise.results import Look, Sweep
from foldwise.results.derive.catalog import Catalog
from foldwise.results.derive.looks import HoldoutJudge
from foldwise.results.derive.sweeps import Values, finished_values, sweep_of
from foldwise.results.grid import Grid
from foldwise.store import Candidate
from foldwise.study.arguments import is_finite_number
from foldwise.study.workshop import Workshop


class Holdout:
    """`study.holdout`. Its rows reach nothing but `look` and `study.fit`."""

    def __init__(self, workshop: Workshop) -> None:
        self._workshop, self._archive = workshop, workshop.archive
        self._store = workshop.archive.store

    def __repr__(self) -> str:
        spent = sum(look.spent for look in self.looks)
        return f"<holdout of {self.mask.sum():,} rows; looks spent: {spent:,}>"

    @property
    def mask(self) -> Array:
        """True for each row of the user's table that is set aside."""
        return self._archive.record.holdout.copy()

    @property
    def looks(self) -> list[Look]:
        """Every look so far, in order."""
        return [Look.from_stored(entry["look"]) for entry in self._store.looks.values()]

    def look(self, name_or_sweep: str | Sweep, baseline: str | None = None) -> Look:
        """Train on the other rows, score on the holdout, and compare with the baseline there.

        Each look is counted for good, and makes the next one's interval wider. Asking again for
        the same fitted candidate returns the same look. A sweep gives its two curves and a verdict
        on its best value against the candidate that it is around; every value counts as a look.
        """
        if not self._archive.record.holdout.any():
            raise FoldwiseError("This study has no holdout. Make one with Study(..., holdout=0.2).")
        catalog = Catalog(self._store)
        if isinstance(name_or_sweep, Sweep):
            return self._look_at_sweep(catalog, name_or_sweep, baseline)
        if name_or_sweep in self._store.sweeps and name_or_sweep not in catalog.names:
            sweep = sweep_of(self._archive, catalog.grids[name_or_sweep])
            return self._look_at_sweep(catalog, sweep, baseline)
        candidate, against = catalog.get(name_or_sweep), catalog.get(baseline)
        if candidate.key == against.key != catalog.get(None).key:
            raise FoldwiseError(
                f"{candidate.label!r} would be compared with itself. Only the study's baseline, "
                f"{catalog.baseline_name!r}, may be looked at alone."
            )
        return self._look(catalog, candidate, against).renamed(candidate.label, against.label)

    def record(self, name: str, score: float) -> None:
        """Note a score from outside, such as a public leaderboard's. It spends no look."""
        if not is_finite_number(score):
            raise FoldwiseError(f"The score is {score!r}. Give a finite number.")
        self._store.outside_scores[Catalog(self._store).get(name).key] = float(score)

    def _look_at_sweep(self, catalog: Catalog, sweep: Sweep, baseline: str | None) -> Look:
        grid = sweep.grid
        base = catalog.labelled(grid.base_key, grid.base_name)
        finished = finished_values(catalog, grid)
        values = [each if each and each.label not in sweep.failed else None for each in finished]
        # Cross-validation has picked the value that gets the verdict, before the holdout is seen.
        best = next(each for each in values if each and each.label == sweep.representative)
        against = base if baseline is None else catalog.get(baseline)
        return self._look(catalog, best, against, grid, values).renamed(best.label, against.label)

    def _look(
        self,
        catalog: Catalog,
        candidate: Candidate,
        against: Candidate,
        grid: Grid | None = None,
        values: Values | None = None,
    ) -> Look:
        swept = [each for each in values or () if each]
        question = {
            "candidate": candidate.key,
            "baseline": against.key,
            "metric": self._archive.key_of(self._archive.metric),
        }
        if grid:
            question["values"] = " ".join(each.key for each in swept)
        try:
            needed = (candidate, against, *swept)
            members = {each.key: self._workshop.members(catalog, each) for each in needed}
        except FoldwiseError:
            if earlier := self._earlier(question):
                return earlier
            raise
        question["holdout"] = self._fitted_as([members[candidate.key], members[against.key]])
        if earlier := self._earlier(question):
            return earlier

        judge = HoldoutJudge(self._archive, self._workshop.table)
        predictions = self._predict(judge, members, required=(candidate, against))
        # Numbered and recorded in one step, and before anyone sees the score.
        with self._store.transaction():
            if earlier := self._earlier(question):
                return earlier
            number = 1 + sum(look.spent for look in self.looks)
            if candidate.key != against.key or grid:
                look = judge.paired(candidate, against, predictions, number)
            else:
                look = judge.alone(candidate, predictions[candidate.key])
                if not self._is_free(candidate):
                    look = replace(look, number=number, spent=1)
            if grid and values:
                curves = judge.curves(grid, values, against, predictions)
                look = replace(look, curves=curves, spent=len(swept))
            entry = {"question": question, "look": look.to_stored()}
            self._store.looks[str(len(self._store.looks))] = entry
        return Look.from_stored(entry["look"])

    def _is_free(self, baseline: Candidate) -> bool:
        """One model's score chooses nothing. A run of new baselines would choose among them."""
        alone = (e["question"] for e in self._store.looks.values() if not e["look"]["spent"])
        return all(question["candidate"] == baseline.key for question in alone)

    def _earlier(self, question: dict[str, str]) -> Look | None:
        for entry in reversed(list(self._store.looks.values())):
            if question.items() <= entry["question"].items():
                return Look.from_stored(entry["look"])
        return None

    def _fitted_as(self, members: Sequence[dict[str, float]]) -> str:
        """Keys over the whole table, so that other features in the holdout make another look."""
        recipes = [self._workshop.recipes[key] for weights in members for key in weights]
        return " ".join(self._workshop.fitter(with_holdout=True).keys(recipes))

    def _predict(
        self,
        judge: HoldoutJudge,
        members: dict[str, dict[str, float]],
        required: Sequence[Candidate],
    ) -> dict[str, Predictions]:
        recipes = {key: self._workshop.recipes[key] for each in members.values() for key in each}
        results: dict[str, Any] = self._workshop.predict_once(recipes, judge.folds)
        for candidate in required:
            for result in (results[key] for key in members[candidate.key]):
                if isinstance(result, Failure):
                    raise FitError(
                        f"{candidate.label!r} failed on the holdout, and no look was spent: "
                        f"{result.message}"
                    )
        classify = self._archive.record.rows.classes is not None
        predictions = {}
        for key, weights in members.items():
            parts = [results[member] for member in weights]
            if not any(isinstance(part, Failure) for part in parts):
                is_blend = key not in weights
                predictions[key] = (
                    average(parts, weights.values(), classify) if is_blend else parts[0]
                )
        return predictions
