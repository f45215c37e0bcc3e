"""Gather a study's results for its report, from what is stored alone."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from foldwise.data.errors import FoldwiseError, StoreError
from foldwise.data.rows import Array
from foldwise.plots.export import write_file
from foldwise.report import Contents, Model, render
from foldwise.results import Leaderboard, Look, Outliers, Predictability, Sweep
from foldwise.results.derive.archive import Archive
from foldwise.results.derive.catalog import Catalog
from foldwise.results.derive.judge import Judge
from foldwise.results.derive.leaderboards import leaderboard_of
from foldwise.results.derive.residuals import outliers_of
from foldwise.results.derive.sweeps import sweep_of
from foldwise.results.phrases import count
from foldwise.store import Candidate, digest_of
from foldwise.study.overview import setting
from foldwise.study.predictability import stored_predictability
from foldwise.study.versions import versions_used

_MOST_COMPARISONS = 3


def write_report(archive: Archive, looks: Sequence[Look], path: Path) -> Path:
    own = archive.store.path
    with suppress(OSError):  # A path that is not there yet is not the study's.
        if own is not None and path.samefile(own):
            raise FoldwiseError(
                f"{path} is the study's own file, which the report would overwrite. Give another "
                "name, such as report.html."
            )
    write_file(path, render(_gather(archive, looks)).encode(errors="replace"))
    return path


def _gather(archive: Archive, looks: Sequence[Look]) -> Contents:
    catalog, own = Catalog(archive.store), archive.store.path
    judge = Judge(archive, catalog, catalog.get(None))
    board = leaderboard_of(archive, _baseline(judge))
    baseline = catalog.get(board.baseline)
    challengers = [each.name for each in board.standings if each.name != board.baseline]
    sweeps, missing_sweeps = _sweeps(archive, catalog)
    return Contents(
        title="foldwise report" + (f": {own.name}" if own else ""),
        leaderboard=board,
        comparisons=[
            judge.comparison(catalog.get(name), baseline)
            for name in challengers[:_MOST_COMPARISONS]
        ],
        sweeps=sweeps,
        missing_sweeps=missing_sweeps,
        outliers=_outliers(archive, baseline),
        holdout_rows=int(archive.record.holdout.sum()),
        looks=looks,
        outdated_looks=_outdated(catalog, archive, looks),
        cautions=_cautions(catalog, board),
        setting=setting(archive),
        models=_models(catalog),
        versions=versions_used(archive.store),
    )


def _baseline(judge: Judge) -> str:
    """The study's own or, if that has no score, the first candidate that has one."""
    catalog = judge.catalog
    candidates = [catalog.get(name) for name in [None, *catalog.names]]
    for candidate in candidates:
        if not judge.problem(candidate):
            return candidate.label
    raise FoldwiseError(
        f"No candidate has a score, so there is nothing to report: {candidates[0].label!r} "
        f"{judge.problem(candidates[0])} Add a candidate, or the same ones again."
    )


def _cautions(catalog: Catalog, board: Leaderboard) -> list[str]:
    cautions = []
    if board.baseline != catalog.baseline_name:
        cautions.append(
            f"The study's baseline, {catalog.baseline_name}, has no score, so {board.baseline} "
            "stands in for it."
        )
    if board.failed:
        left_out = count(len(board.failed), "candidate")
        cautions.append(f"This leaves out {left_out} with no score; see “Not ranked” below.")
    return cautions


def _sweeps(archive: Archive, catalog: Catalog) -> tuple[list[Sweep], dict[str, str]]:
    sweeps, missing = [], {}
    for label, grid in catalog.grids.items():
        try:
            sweeps.append(sweep_of(archive, grid))
        except StoreError:
            raise
        except FoldwiseError as error:
            missing[label] = f"has no curve. {error}"
    return sweeps, missing


def _outliers(archive: Archive, baseline: Candidate) -> Outliers:
    """The baseline's, as `study.outliers()` gives them."""

    def if_stored(marked: Array) -> Predictability | None:
        return stored_predictability(archive.store.predictability.get(digest_of(marked)))

    return outliers_of(archive, [baseline], None, None, if_stored)


def _outdated(catalog: Catalog, archive: Archive, looks: Sequence[Look]) -> list[Look]:
    def is_still(name: str, key: str) -> bool:
        try:
            return catalog.get(name).digest == catalog.candidates[key].digest
        except FoldwiseError:
            return False

    outdated = []
    for look, entry in zip(looks, archive.store.looks.values(), strict=False):
        baseline, keys = (
            look.comparison.baseline if look.comparison else look.name,
            entry["question"],
        )
        if not (is_still(look.name, keys["candidate"]) and is_still(baseline, keys["baseline"])):
            outdated.append(look)
    return outdated


def _models(catalog: Catalog) -> list[Model]:
    added = [Model(name, catalog.get(name).model) for name in catalog.names]
    return added + [
        Model(label, f"{count(len(grid.keys), 'value')} around {grid.base_name}")
        for label, grid in catalog.grids.items()
    ]
