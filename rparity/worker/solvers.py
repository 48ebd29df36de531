"""With --tighten, the port's solvers run until they can get no nearer. Only when they stop is changed."""

import functools
import importlib.abc
import importlib.machinery
import inspect
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

from rparity.worker.user_code import own_modules

Tighten = Callable[[Callable], Callable]


def _with(**settings: Any) -> Tighten:
    def tighten(solver: Callable) -> Callable:
        @functools.wraps(solver)
        def solve(*arguments: Any, **keywords: Any) -> Any:
            by_position = list(inspect.signature(solver).parameters)[: len(arguments)]
            return solver(*arguments, **keywords | {k: v for k, v in settings.items() if k not in by_position})

        return solve

    return tighten


def _minimizer(solver: Callable) -> Callable:
    @functools.wraps(solver)
    def solve(*arguments: Any, **keywords: Any) -> Any:
        options = {name: item for name, item in (keywords.get("options") or {}).items() if "tol" not in name}
        return solver(*arguments, **keywords | {"tol": 1e-14, "options": options | {"maxiter": 20_000}})

    return solve


def _restarted(fit: Callable) -> Callable:
    """The deviance settles long before the coefficients do, and the standard errors use the step before the last."""

    @functools.wraps(fit)
    def refit(model: Any, start_params: Any = None, **keywords: Any) -> Any:
        keywords |= {"tol": 1e-12, "maxiter": 200}
        result = fit(model, start_params, **keywords)
        for _ in range(50):
            earlier, result = result.params, fit(model, result.params, **keywords)
            if abs(result.params - earlier).max() <= 1e-13 * max(1, abs(earlier).max()):
                break
        return result

    return refit


def _estimator(fit: Callable) -> Callable:
    @functools.wraps(fit)
    def tight_fit(estimator: Any, *arguments: Any, **keywords: Any) -> Any:
        estimator.tol, estimator.max_iter = 1e-14, max(estimator.max_iter or 0, 20_000)
        return fit(estimator, *arguments, **keywords)

    return tight_fit


_SOLVERS: dict[str, dict[str, Tighten]] = {
    "scipy.optimize": {
        **dict.fromkeys(("minimize", "minimize_scalar"), _minimizer),
        **dict.fromkeys(("brentq", "brenth", "bisect", "ridder"), _with(xtol=1e-300, maxiter=2000)),
        **dict.fromkeys(("curve_fit", "least_squares"), _with(xtol=1e-15, ftol=1e-15, gtol=1e-15)),
        "fminbound": _with(xtol=1e-14),
    },
    "scipy.integrate": {"quad": _with(epsabs=1e-14, epsrel=1e-12, limit=2000)},
    "statsmodels.genmod.generalized_linear_model": {"GLM.fit": _restarted},
    "sklearn.linear_model": {
        f"{name}.fit": _estimator for name in ("LogisticRegression", "PoissonRegressor", "GammaRegressor", "ElasticNet")
    },
}


def tighten_solvers() -> None:
    """Each library as it is imported, since importing them all would take seconds."""
    for name in _SOLVERS.keys() & sys.modules.keys():
        _tighten(sys.modules[name])
    sys.meta_path.insert(0, _Finder())


def _tighten(module: ModuleType) -> None:
    for path, tighten in _SOLVERS[module.__name__].items():
        *holders, name = path.split(".")
        holder = functools.reduce(getattr, holders, module)
        original = getattr(holder, name)
        setattr(holder, name, tightened := tighten(original))
        # A callable's module has imported its solvers already.
        for other in () if holders else own_modules():
            vars(other).update({key: tightened for key, item in vars(other).items() if item is original})


class _Finder(importlib.abc.MetaPathFinder):
    def find_spec(self, name: str, path: Any, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name in _SOLVERS else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_tighten(module: ModuleType) -> None:
                execute(module)
                _tighten(module)

            spec.loader.exec_module = execute_and_tighten  # type: ignore[method-assign]
        return spec
