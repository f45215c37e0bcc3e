"""`study.holdout`: the rows that were set aside, and the count of looks at them."""

import math
from dataclasses import replace
from typing import Any

from foldwise.analyses.holdout.result import Look
from foldwise.analyses.holdout.scoring import HoldoutScores, Question
from foldwise.analyses.section import Section, Subject
from foldwise.analyses.sweep.compute import sweep_of
from foldwise.analyses.sweep.result import Sweep
from foldwise.data.columns import is_finite_number
from foldwise.data.digests import digest_of_json
from foldwise.data.errors import FoldwiseError
from foldwise.data.messages import message
from foldwise.data.rows import Array
from foldwise.data.setup import TrainingWindow
from foldwise.engine.recipes import members_of
from foldwise.engine.registry import Registry
from foldwise.engine.session import Session
from foldwise.fitting import Recipe
from foldwise.keys import has_user_code
from foldwise.store.records import LookRecord, MetricRecord


class Holdout:
    """The rows that a study set aside, and the evaluations on them. Get it as `study.holdout`.

    Only `look` and `Study.fit` use these rows. Unless you gave a mask, they are random rows
    (stratified for classification), whole groups with `groups`, or the latest rows with `time`.
    With your own `cv`, they follow the structure of its folds.

    Examples
    --------
    >>> import foldwise as fw
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> fw.Study(X, y, holdout=0.25).holdout
    <holdout of 110 rows; looks so far: 0>
    """

    def __init__(self, session: Session) -> None:
        self._session, self._store = session, session.store

    def __repr__(self) -> str:
        return f"<holdout of {self.mask.sum():,} rows; looks so far: {self._count():,}>"

    @property
    def mask(self) -> Array:
        """A boolean array that is True for each row of your `X` that is set aside."""
        return self._session.setup.holdout.copy()

    @property
    def looks(self) -> list[Look]:
        """Every evaluation so far, in order, as a list of `Look`."""
        registry = self._session.registry()
        return [_look_of(registry, each) for each in self._records()]

    def look(
        self, name_or_sweep: str | Sweep, baseline: str | None = None, *, scoring: Any = None
    ) -> Look:
        """Train a candidate on the other rows, and compare it with the baseline on the holdout.

        Each such evaluation is called a look. Looks are counted permanently, and each has a wider
        interval than the last, so that the chance of any false "better" stays under 5%. Repeating
        the same call returns the same look. The first baseline that you evaluate alone is not
        counted.

        Parameters
        ----------
        name_or_sweep : str or Sweep
            A candidate's name, or a sweep. A sweep gets a verdict on the value that
            cross-validation chose. Each of its values counts as a look, so do this last.
        baseline : str, default=None
            The candidate to compare with. None means the study's baseline or, for a sweep, the
            candidate that was swept.
        scoring : str or callable, default=None
            The metric, as in `Study`. Each further metric counts as another look. None means the
            study's metric, but a sweep of thresholds uses its own. So does a threshold kept from
            it, if thresholds have no effect on the study's metric.

        Returns
        -------
        Look
            The holdout score, and whether it agrees with cross-validation.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge()).add("tuned", Ridge(0.1))
        >>> study.holdout.look("tuned").choice
        'tuned'
        """
        if not self._session.setup.holdout.any():
            raise FoldwiseError(message("This study has no holdout. Make one with {a_holdout}."))
        registry = self._session.registry()
        question = self._read_question(registry, name_or_sweep, baseline)
        if scoring is None:
            scoring = self._metric_of_thresholds(registry, question)
        record = self._answer(registry, replace(question, scoring=scoring))
        name, baseline_name = question.candidate.label, question.baseline.label
        keys: Any = {"candidate_key": question.candidate.key, "baseline_key": question.baseline.key}
        return _look_of(registry, replace(record, name=name, baseline_name=baseline_name, **keys))

    def record(self, name: str, score: float) -> None:
        """Note a score from elsewhere, such as a competition's public leaderboard.

        The leaderboard and the report show it. It does not count as a look.

        Parameters
        ----------
        name : str
            The candidate's name.
        score : float
            The score, which must be finite.

        Examples
        --------
        >>> import foldwise as fw
        >>> from sklearn.datasets import load_diabetes
        >>> from sklearn.linear_model import Ridge
        >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
        >>> study = fw.Study(X, y, repeats=1).add("ridge", Ridge())
        >>> study.holdout.record("ridge", 0.41)
        >>> study.leaderboard().outside_scores
        {'ridge': 0.41}
        """
        if not is_finite_number(score):
            raise FoldwiseError(f"The score is {score!r}. Give a finite number.")
        self._store.outside_scores[self._session.registry().get(name).key] = float(score)

    def _read_question(
        self, registry: Registry, asked: str | Sweep, baseline: str | None
    ) -> Question:
        if (
            isinstance(asked, str)
            and registry.is_sweep(asked)
            and not registry.sweeps[asked].search
        ):
            asked = sweep_of(self._session, registry.sweeps[asked])
        if isinstance(asked, Sweep):
            finished = registry.trials_of(asked.record)
            trials = [
                each if each and each.label not in asked.failed else None for each in finished
            ]
            # Cross-validation picks the value that gets the verdict, before the holdout is seen.
            best = next(each for each in trials if each and each.label == asked.representative)
            against = registry.base_of(asked.record) if baseline is None else registry.get(baseline)
            return Question(best, against, asked.record, trials)
        candidate, against = registry.get(asked), registry.get(baseline)
        if candidate.key == against.key != registry.get(None).key:
            raise FoldwiseError(
                f"{candidate.label!r} would be compared with itself. Only the study's baseline, "
                f"{registry.baseline_name!r}, may be looked at alone."
            )
        return Question(candidate, against)

    def _metric_of_thresholds(self, registry: Registry, question: Question) -> MetricRecord | None:
        """The metric that a threshold was chosen by, where the study's would waste the look."""
        if question.sweep:
            return question.sweep.metric if question.sweep.of_thresholds else None
        ignores_labels = self._session.scoring.metric.ignores_labels
        return registry.metric_of_threshold(question.candidate) if ignores_labels else None

    def _answer(self, registry: Registry, question: Question) -> LookRecord:
        session, view = self._session, self._session.scoring.view(question.scoring)
        earlier = [
            e for e in self._earlier(registry, question).values() if e.metric_key == view.key
        ]
        try:
            view.check_has_code()
            needed = (question.candidate, question.baseline, *question.swept)
            members = {each.key: members_of(session, registry, each) for each in needed}
        except FoldwiseError:
            if earlier:
                return earlier[0]
            raise
        keys = question.candidate.key, question.baseline.key
        recipes = [member.recipe for key in keys for _, member in members[key]]
        recipes_hash = session.runner.holdout_hash(
            recipes, has_custom_scorer=not view.metric.is_named
        )
        if rules := [m.threshold for key in keys for _, m in members[key] if m.threshold]:
            recipes_hash = digest_of_json([recipes_hash, rules])
        same = next((each for each in earlier if each.recipes_hash == recipes_hash), None)
        if same and not self._needs_verifying(same, keys, recipes):
            return same
        look = self._count_look(question, HoldoutScores(session, question, members), recipes_hash)
        session.verified_looks.add(recipes_hash)
        return look

    def _needs_verifying(
        self, look: LookRecord, keys: tuple[str, str], recipes: list[Recipe]
    ) -> bool:
        """User code may read other values for the holdout's rows alone, which no fold would show.

        A model that is random whatever its seed has a new key each time, and would never agree.
        """
        if look.recipes_hash in self._session.verified_looks:
            return False
        has_same_keys = keys == (look.candidate_key, look.baseline_key)
        return has_same_keys and any(has_user_code(each.model, each.fit_params) for each in recipes)

    def _count_look(
        self, question: Question, scores: HoldoutScores, recipes_hash: str
    ) -> LookRecord:
        """Number the look and store it in one step, before anyone sees the score."""
        with self._store.transaction():
            registry = self._session.registry()
            name, number = str(len(self._store.looks)), 1 + self._count()
            for place, earlier in self._earlier(registry, question).items():
                if self._shows_nothing_new(earlier, question, scores):
                    return earlier
                is_same_metric = earlier.metric == scores.metric_name
                if is_same_metric and self._ignored_the_window(registry, earlier, question):
                    name, number = place, earlier.number
            if question.sweep or question.candidate.key != question.baseline.key:
                look = scores.paired(recipes_hash, number)
            elif self._is_first_baseline(registry, question):
                look = scores.alone(recipes_hash)
            else:
                look = replace(scores.alone(recipes_hash), number=number, spent=1)
            self._store.looks[name] = look
            return self._store.looks[name]

    def _earlier(self, registry: Registry, question: Question) -> dict[str, LookRecord]:
        """The looks at candidates that predict the same in cross-validation, latest first."""

        def identities(*keys: str) -> list[str | None]:
            return [registry.candidates[key].identity for key in keys]

        pair = identities(question.candidate.key, question.baseline.key)
        trials = set(identities(*(each.key for each in question.swept)))
        is_alone = not trials and question.candidate.key == question.baseline.key
        return {
            name: look
            for name, look in reversed(self._store.looks.read_all().items())
            if identities(look.candidate_key, look.baseline_key) == pair
            and trials in (set(), set(identities(*look.trial_keys)))
            and is_alone == (look.adjusted is None)
        }

    def _ignored_the_window(self, registry: Registry, look: LookRecord, question: Question) -> bool:
        """Such a look, from foldwise 0.1.0, is corrected in its place and not counted again."""
        return (
            registry.candidates[look.candidate_key].is_from_version_1
            and self._session.setup.window != TrainingWindow()
            and len(look.trial_keys) == len(question.swept)
        )

    def _shows_nothing_new(
        self, earlier: LookRecord, question: Question, scores: HoldoutScores
    ) -> bool:
        """Whether new keys, as after an upgrade, have only led to the same scores again."""
        pairs = [(earlier.score, question.candidate), (earlier.baseline_score, question.baseline)]
        return earlier.metric == scores.metric_name and all(
            old is None or math.isclose(old, scores.score(each), rel_tol=1e-6, abs_tol=1e-12)
            for old, each in pairs
        )

    def _is_first_baseline(self, registry: Registry, question: Question) -> bool:
        """One model's score chooses nothing. A series of new baselines would choose among them."""
        uncounted = (registry.candidates[e.candidate_key] for e in self._records() if not e.spent)
        return all(each.identity == question.candidate.identity for each in uncounted)

    def _records(self) -> list[LookRecord]:
        return list(self._store.looks.read_all().values())

    def _count(self) -> int:
        return sum(look.spent for look in self._records())


def _look_of(registry: Registry, record: LookRecord) -> Look:
    pair = ((record.name, record.candidate_key), (record.baseline_name, record.baseline_key))
    outdated = (name for name, key in pair if registry.why_outdated(registry.candidates[key]))
    return Look.of(record, tuple(outdated))


def looks_with_status(session: Session) -> list[tuple[Look, bool]]:
    """Each look, and whether its names still stand for the models that were looked at."""
    registry = session.registry()

    def is_current(name: str, key: str) -> bool:
        try:
            named = registry.get(name)
        except FoldwiseError:
            return False
        return named.identity == registry.candidates[key].identity and not registry.why_outdated(
            named
        )

    return [
        (
            Look.of(e),
            is_current(e.name, e.candidate_key) and is_current(e.baseline_name, e.baseline_key),
        )
        for e in session.store.looks.read_all().values()
    ]


def report_section(subject: Subject) -> Section | None:
    caution = "A name here no longer stands for the model, or the data, that was looked at."
    cards = [
        replace(
            look.card("Cross-validation beside the holdout"), caution=caution * (not is_current)
        )
        for look, is_current in looks_with_status(subject.session)
    ]
    if not cards:
        return None
    return Section(
        anchor="holdout",
        menu="Holdout",
        title="The holdout",
        introduction="Scores on rows that played no part in cross-validation.",
        cards=cards,
    )
