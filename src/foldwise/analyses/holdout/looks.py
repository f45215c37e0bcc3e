"""`study.holdout`: the rows that were set aside, and the count of looks at them."""

import math
from collections.abc import Iterator
from dataclasses import replace

from foldwise.analyses.holdout.result import Look
from foldwise.analyses.holdout.scoring import HoldoutScores, Question
from foldwise.analyses.section import Section, Subject
from foldwise.analyses.sweep.compute import sweep_of
from foldwise.analyses.sweep.result import Sweep
from foldwise.data.columns import is_finite_number
from foldwise.data.errors import FoldwiseError
from foldwise.data.messages import message
from foldwise.data.rows import Array
from foldwise.engine.recipes import Members, members_of
from foldwise.engine.registry import Registry
from foldwise.engine.session import Session
from foldwise.store.records import LookRecord


class Holdout:
    """Its rows reach nothing but `look` and `study.fit`."""

    def __init__(self, session: Session) -> None:
        self._session, self._store = session, session.store

    def __repr__(self) -> str:
        return f"<holdout of {self.mask.sum():,} rows; looks so far: {self._count():,}>"

    @property
    def mask(self) -> Array:
        """True for each row of the user's table that is set aside."""
        return self._session.setup.holdout.copy()

    @property
    def looks(self) -> list[Look]:
        """Every look so far, in order."""
        return list(map(Look.of, self._records()))

    def look(self, name_or_sweep: str | Sweep, baseline: str | None = None) -> Look:
        """Train on the other rows, score on the holdout, and compare with the baseline there.

        Each look is counted permanently, and makes the next one's interval wider. Asking again for
        the same fitted candidate returns the same look. A sweep gives its two curves, and a verdict
        on its best value against the candidate that it is around; every value counts as a look.
        """
        if not self._session.setup.holdout.any():
            raise FoldwiseError(message("This study has no holdout. Make one with {a_holdout}."))
        registry = self._session.registry()
        question = self._read_question(registry, name_or_sweep, baseline)
        record = self._answer(registry, question)
        name, baseline_name = question.candidate.label, question.baseline.label
        return Look.of(replace(record, name=name, baseline_name=baseline_name))

    def record(self, name: str, score: float) -> None:
        """Note a score from outside, such as a public leaderboard's. It is not a look."""
        if not is_finite_number(score):
            raise FoldwiseError(f"The score is {score!r}. Give a finite number.")
        self._store.outside_scores[self._session.registry().get(name).key] = float(score)

    def _read_question(
        self, registry: Registry, asked: str | Sweep, baseline: str | None
    ) -> Question:
        if isinstance(asked, str) and asked in registry.sweeps and asked not in registry.names:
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

    def _answer(self, registry: Registry, question: Question) -> LookRecord:
        session, metric_key = self._session, self._session.scoring.record_of(None).key
        asked_before = [e for e in self._earlier(registry, question) if e.metric_key == metric_key]
        try:
            members = self._members(registry, question)
        except FoldwiseError:
            if asked_before:
                return asked_before[0]
            raise
        pair = (members[each.key] for each in (question.candidate, question.baseline))
        recipes = session.runner.holdout_hash(
            [recipe for each in pair for recipe, _ in each.values()]
        )
        if same := next((each for each in asked_before if each.recipes == recipes), None):
            return same
        return self._count_look(question, HoldoutScores(session, question, members), recipes)

    def _members(self, registry: Registry, question: Question) -> dict[str, Members]:
        needed = (question.candidate, question.baseline, *question.swept)
        return {each.key: members_of(self._session, registry, each) for each in needed}

    def _count_look(self, question: Question, scores: HoldoutScores, recipes: str) -> LookRecord:
        """Number the look and store it in one step, before anyone sees the score."""
        with self._store.transaction():
            registry = self._session.registry()
            for earlier in self._earlier(registry, question):
                if self._shows_nothing_new(earlier, question, scores):
                    return earlier
            number = 1 + self._count()
            if question.sweep or question.candidate.key != question.baseline.key:
                look = scores.paired(recipes, number)
            elif self._is_first_baseline(registry, question):
                look = scores.alone(recipes)
            else:
                look = replace(scores.alone(recipes), number=number, spent=1)
            name = str(len(self._store.looks))
            self._store.looks[name] = look
            return self._store.looks[name]

    def _earlier(self, registry: Registry, question: Question) -> Iterator[LookRecord]:
        """The looks at candidates that predict the same in cross-validation, latest first."""

        def identities(*keys: str) -> list[str | None]:
            return [registry.candidates[key].identity for key in keys]

        pair = identities(question.candidate.key, question.baseline.key)
        trials = identities(*(each.key for each in question.swept))
        is_alone = not trials and question.candidate.key == question.baseline.key
        for look in reversed(self._records()):
            has_trials = not trials or identities(*look.trial_keys) == trials
            is_same_kind = is_alone == (look.adjusted is None)
            if (
                identities(look.candidate_key, look.baseline_key) == pair
                and has_trials
                and is_same_kind
            ):
                yield look

    def _shows_nothing_new(
        self, earlier: LookRecord, question: Question, scores: HoldoutScores
    ) -> bool:
        """Whether new keys, as after an upgrade, have only led to the same scores again."""
        pairs = [(earlier.score, question.candidate), (earlier.baseline_score, question.baseline)]
        return earlier.metric == self._session.scoring.metric.name and all(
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
