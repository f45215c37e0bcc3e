"""What a race gives up for its speed."""

from benchmarks.speed.cases import Case


def survival(case: Case, seeds: int) -> str:
    """How often the value with the best score in a full sweep was still in the race at its end."""
    kept = 0
    for seed in range(seeds):
        study = case.with_base(seed)
        raced = study.sweep("base", race=True, **case.grid).to_frame()
        full = study.sweep("base", **case.grid).to_frame()
        kept += raced["status"][full["score"].idxmax()] == "ok"
    return f"The full sweep's best value survived the race in {kept} of {seeds} seeds."
