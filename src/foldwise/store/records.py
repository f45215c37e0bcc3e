"""Everything that a study stores as JSON.

The names of these fields are the file format (docs/studies.md), so renaming one needs a migration.
Adding one with a default does not: readers skip the fields that they do not know.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self


class Record:
    """A dataclass whose fields hold JSON values or other records."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        known = vars(cls)["__dataclass_fields__"]
        return cls(**{name: value for name, value in stored.items() if name in known})


@dataclass(frozen=True)
class Origin(Record):
    """How a candidate was made. All is empty for a model that was added."""

    base: str | None = None
    """For a trial, the key of the candidate that it varies."""
    setting: dict[str, str] | None = None
    """The parameters that it changes, each value as text."""
    without: str | None = None
    """The columns that it leaves out, as text."""
    members: list[tuple[str, float]] = field(default_factory=list)
    """For a blend, the key and the weight of each member."""
    learned_from: list[str] = field(default_factory=list)
    """For a blend with learned weights, the keys of all that it could choose from."""
    threshold: Sequence[Any] | None = None
    """The response and the value of a decision threshold on its one member."""
    outside: bool = False
    """Whether its predictions were made elsewhere, and so cannot be made again."""

    @property
    def parents(self) -> list[str]:
        return [self.base] if self.base else [key for key, _ in self.members]


@dataclass(frozen=True)
class Candidate:
    """One thing that was tried. It is never deleted, so the count of candidates cannot shrink."""

    key: str
    """Names, trials, blends and looks point at this."""
    label: str
    """As stored, its first name. The registry replaces it with the name that was asked for."""
    description: str
    origin: Origin = field(default_factory=Origin)
    recipe_hash: str | None = None
    """Several candidates share it if user code read other things each time."""
    inputs: str | None = None
    """The name of the record of the columns that it was given."""
    repeats: int = 0
    """The number of repeats that it can be scored on; 0 if it is unfinished, or was freed."""
    digest: str | None = None
    """A hash of its predictions, once it has finished."""
    identity: str | None = None
    """Equal for candidates that predict the same. A candidate counts as tried once it has one."""

    @property
    def is_from_version_1(self) -> bool:
        """Its key was made in another way, so no recipe hashes to it."""
        return self.recipe_hash is None and not self.origin.outside


@dataclass(frozen=True)
class ParametersRecord(Record):
    """The parameters of a model that was added, each value as text."""

    kind: str
    """The name of its class or, for a pipeline, of each step's."""
    values: dict[str, str]


@dataclass(frozen=True)
class TimesRecord(Record):
    """The seconds that a model takes on its own, on a typical fold and one core."""

    fit: float
    predict: float
    shared_fit: str | None = None
    """Equal for ensembles that differ only in size, so that the largest one's fit serves all."""


@dataclass(frozen=True)
class Name(Record):
    key: str
    added: bool = False
    """Whether `study.add` gave the name its model."""


@dataclass(frozen=True)
class MetricRecord(Record):
    name: str
    key: str
    """The name again or, for a custom scorer, the hash under which its scores are stored."""
    traits: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Trial(Record):
    """One setting of the parameters of a sweep or a search."""

    parameters: dict[str, str]
    """Each value as its `repr`, numbered where two values of a parameter have the same."""
    key: str
    failure: str | None = None
    stopped_after: int | None = None
    """The number of repeats after which a race stopped it."""
    dropped_after: int | None = None
    """The number of folds after which a search dropped it."""
    kept_because_of: list[int] = field(default_factory=list)
    """The parts of the first repeat without whose rows a search might have dropped it."""

    @property
    def is_finished(self) -> bool:
        return self.failure is None and self.stopped_after is None and self.dropped_after is None


@dataclass(frozen=True)
class SearchRecord(Record):
    """What a search has, and a sweep does not."""

    request: str
    """A hash of its space, its limits, its metric and its mask."""
    is_whole_grid: bool
    """Whether it tried every combination."""
    shared: list[str]
    """The parameters whose values all come from one fit, such as a tree count."""


@dataclass(frozen=True)
class SweepRecord(Record):
    """A list of trials around a base. It holds keys, so a reused name changes nothing in it."""

    label: str
    base_name: str
    base_key: str
    trials: list[Trial]
    is_ablation: bool = False
    raced_by: str | None = None
    """The metric and the mask that a race went by."""
    metric: MetricRecord | None = None
    """The metric that it was asked with; None for the study's own."""
    ignore: float | list[int] | None = None
    """The share of rows that it was asked to ignore, or their positions."""
    search: SearchRecord | None = None
    """None for a sweep."""
    of_thresholds: bool = False
    """Whether its trials are decision thresholds on the base's predictions."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        trials = list(map(Trial.from_json, stored["trials"]))
        metric = stored.get("metric") and MetricRecord.from_json(stored["metric"])
        search = stored.get("search") and SearchRecord.from_json(stored["search"])
        return super().from_json(stored | {"trials": trials, "metric": metric, "search": search})


@dataclass(frozen=True)
class Difference(Record):
    """A challenger's score less a baseline's, with its interval."""

    difference: float
    low: float
    high: float
    p_value: float
    method: str
    detectable: float


@dataclass(frozen=True)
class CurvePoint(Record):
    """One trial's difference from the baseline; NaN if it failed or was stopped."""

    parameters: dict[str, str]
    validation: float
    holdout: float


@dataclass(frozen=True, kw_only=True)
class LookRecord(Record):
    """One evaluation on the holdout: what was asked, and what it showed."""

    candidate_key: str
    baseline_key: str
    trial_keys: list[str] = field(default_factory=list)
    metric_key: str
    recipes_hash: str
    """Over all rows, so that other features in the holdout make another look."""
    name: str
    baseline_name: str
    number: int
    spent: int
    metric: str
    positive_class: Any = None
    n_rows: int
    score: float
    interval: tuple[float, float]
    validation_score: float
    baseline_score: float | None = None
    level: float = 0.95
    adjusted: Difference | None = None
    """At `level`. None for a look at the baseline alone."""
    unadjusted: Difference | None = None
    validation_difference: float | None = None
    validation_interval: tuple[float, float] | None = None
    validation_gain: tuple[float, float, float] | None = None
    """The difference that cross-validation led one to expect: its mean, error and df."""
    negligible: float = 0.0
    """The largest gain that is not worth a change of model."""
    seconds: list[float] = field(default_factory=lambda: [math.nan, math.nan])
    """What the candidate and the baseline take per fold, to fit and to predict."""
    is_total: bool = False
    """Whether the metric is a sum. Cross-validation's figures are then for `n_rows` rows too."""
    curve: list[CurvePoint] = field(default_factory=list)
    is_ablation: bool = False

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        nested: dict[str, Any] = {"curve": list(map(CurvePoint.from_json, stored.get("curve", ())))}
        for name in ("adjusted", "unadjusted"):
            nested[name] = stored.get(name) and Difference.from_json(stored[name])
        for name in ("interval", "validation_interval", "validation_gain"):
            nested[name] = stored.get(name) and tuple(stored[name])
        return super().from_json(stored | nested)


@dataclass(frozen=True)
class PredictabilityRecord(Record):
    table: str
    """A hash of the features that it was measured on."""
    auc: list[float] | None
    """The AUC and the ends of its interval; None if there were too few outliers."""


@dataclass(frozen=True)
class SourceRecord(Record):
    """How the command line made a study. Each mapping holds flags by name."""

    file: str
    """Relative to the study's folder."""
    dialect: dict[str, Any]
    roles: dict[str, Any]
    options: dict[str, Any]


@dataclass(frozen=True)
class SpecRecord(Record):
    """How the command line built a candidate's model."""

    spec: str
    columns: list[str]


@dataclass(frozen=True)
class FindingRecord(Record):
    """One finding of an audit."""

    source: str
    """The "table", the "new rows", or the key of the candidate whose features show it."""
    kind: str
    column: str | int | None
    evidence: str
    strength: float
    expression: str = ""
    is_allowed: bool = False
