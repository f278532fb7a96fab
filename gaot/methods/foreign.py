"""Other libraries' regressors by name, with their default settings."""

from importlib import import_module
from typing import Any

from gaot_formulas.errors import GaotError

# Each one's package, class, and the settings that keep it quiet, on one thread, and off the disk.
_BOOSTERS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "XGBoost": ("xgboost", "XGBRegressor", {"n_jobs": 1, "verbosity": 0}),
    "LightGBM": ("lightgbm", "LGBMRegressor", {"n_jobs": 1, "verbose": -1}),
    "CatBoost": (
        "catboost",
        "CatBoostRegressor",
        {"thread_count": 1, "verbose": False, "allow_writing_files": False},
    ),
}


def regressor_named(name: str, seed: int) -> tuple[str, Any] | None:
    """Its usual spelling, and the regressor, on standardised data."""
    title, regressor = _booster(name, seed) or (name, _from_scikit_learn(name))
    if regressor is None:
        return None
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    # The scaler also hides the columns' names, some of which the boosters refuse.
    pipeline = make_pipeline(StandardScaler(), regressor)
    return title, TransformedTargetRegressor(pipeline, transformer=StandardScaler())


def keep_off_the_disk(estimator: Any) -> None:
    """CatBoost writes its logs into the working folder unless it is told not to."""
    for part in (estimator, *estimator.get_params().values()):
        is_catboost = type(part).__module__.partition(".")[0] == "catboost"
        if is_catboost and not part.get_params().keys() & {"allow_writing_files", "train_dir"}:
            part.set_params(allow_writing_files=False)


def _booster(name: str, seed: int) -> tuple[str, Any] | None:
    for title, (package, kind, settings) in _BOOSTERS.items():
        if name.strip().lower() in (package, kind.lower()):
            try:
                module = import_module(package)
            except ImportError:
                problem = f"{title} is not installed. Install it with: pip install {package}"
                raise GaotError(problem, "add") from None
            return title, getattr(module, kind)(random_state=seed, **settings)
    return None


def _from_scikit_learn(name: str) -> Any:
    if not name[:1].isupper():
        return None
    from sklearn.utils import all_estimators

    try:
        return dict(all_estimators("regressor"))[name]()
    except (KeyError, TypeError):
        return None
