"""scikit-learn, and the estimators that derive from its classes, such as imbalanced-learn's."""

from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, TargetEncoder

from foldwise.fitting.adapters.base import Adapter, Model, classes, library_of
from foldwise.fitting.adapters.sklearn.adaboost import AdaBoostSizes
from foldwise.fitting.adapters.sklearn.bagging import BaggingSizes
from foldwise.fitting.adapters.sklearn.ensembles import ForestSizes, StagedSizes
from foldwise.fitting.adapters.sklearn.neighbours import NeighbourCounts
from foldwise.fitting.adapters.sklearn.ridge import RidgeAlphas
from foldwise.fitting.adapters.sklearn.single import SingleFit, kernel_machines

_THREAD_SAFE_MODULES = frozenset(
    """compose decomposition discriminant_analysis dummy ensemble impute kernel_ridge
    linear_model naive_bayes neighbors pipeline preprocessing svm tree""".split()  # noqa: SIM905
)
_AUTOMATIC_STOPPING_ABOVE = 10_000


class SklearnAdapter(Adapter):
    library = "sklearn"
    shortcuts = (
        ForestSizes(),
        BaggingSizes(),
        StagedSizes(),
        AdaBoostSizes(),
        RidgeAlphas(),
        NeighbourCounts(),
        SingleFit(),
    )

    column_lists = ("categorical_features",)
    column_groups = ("interaction_cst",)
    column_values = ("monotonic_cst", "categories")
    validation_keywords = ("X_val",)

    def prepare(self, model: Model, seed: int, one_thread: bool) -> None:
        super().prepare(model, seed, one_thread)
        if one_thread and isinstance(model, Pipeline):
            model.memory = None

    def is_thread_safe(self, model: Model) -> bool:
        library, module, *_ = [*type(model).__module__.split("."), ""]
        if library != self.library or module not in _THREAD_SAFE_MODULES:
            return False
        # liblinear and libsvm's probabilities each keep one generator for the whole process, and
        # a target encoder shuffles with NumPy's.
        own = self.settings(model)
        return not (
            isinstance(model, (*classes("sklearn.svm", "LinearSVC", "LinearSVR"), TargetEncoder))
            or own.get("solver") == "liblinear"
            or own.get("probability") is True
        )

    def is_native(self, model: Model) -> bool:
        return isinstance(model, kernel_machines())

    def stops_on_random_rows(self, model: Model, n_rows: int) -> bool:
        own = self.settings(model)
        if own.get("validation_fraction") is None:
            return False
        if "early_stopping" not in own:
            return own.get("n_iter_no_change") is not None
        if own["early_stopping"] == "auto":
            return n_rows > _AUTOMATIC_STOPPING_ABOVE
        return bool(own["early_stopping"])

    def checks_column_names(self, model: Model) -> bool:
        is_known = library_of(model) in ("sklearn", "imblearn")
        return is_known and not isinstance(model, FunctionTransformer)
