"""The spaces of the stock models that have more to search than the built-in ones hold."""

from scipy.stats import skew

from foldwise.cli.stock import kernel_width
from foldwise.engine.search.built_in import built_in_space, log_range
from foldwise.engine.session import Session
from foldwise.engine.variants import Setting
from foldwise.fitting import Recipe, apply_features


def stock_space(name: str | None, recipe: Recipe, session: Session) -> Setting | None:
    """None where the built-in space serves."""
    if name not in ("kernel", "lightgbm"):
        return None
    space, rows = built_in_space(recipe, session.table, session.setup), session.setup.rows
    prefix = next(iter(space)).rpartition("model__")[0]
    if name == "lightgbm":
        # Amounts and counts often grow by factors, which a log link fits with fewer trees.
        is_amount = rows.classes is None and rows.target.min() >= 0 and skew(rows.target) > 0.5
        return (
            space | {f"{prefix}model__objective": ["regression", "poisson"]} if is_amount else None
        )
    penalty = {"alpha": log_range(0.001, 3)} if rows.classes is None else {"C": log_range(1, 1000)}
    X = apply_features(recipe.features, session.table)
    widths = [kernel_width(each, X) for each in (0.03, 0.1, 0.25, 0.6, 1.5)]
    space = {f"model__{key}": values for key, values in penalty.items()} | {"kernel__gamma": widths}
    return {prefix + key: values for key, values in space.items()}
