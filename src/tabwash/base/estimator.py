"""scikit-learn's base classes, or in the command's own process the little of them that a recipe uses.

Importing scikit-learn takes longer than cleaning an everyday file, and the command hands no step to a Pipeline.
"""

import copy
import dataclasses
from typing import TYPE_CHECKING, Any, Self

from tabwash.core import process

__all__ = ["BaseEstimator", "OutlierMixin", "TransformerMixin", "check_is_fitted", "clone"]

if TYPE_CHECKING or not process.is_command:
    from sklearn.base import BaseEstimator, OutlierMixin, TransformerMixin, clone
else:

    class BaseEstimator:
        def get_params(self, deep: bool = False) -> dict[str, Any]:
            return {name: getattr(self, name) for name in sorted(field.name for field in dataclasses.fields(self))}

        def set_params(self, **params: Any) -> Self:
            vars(self).update(params)
            return self

    class OutlierMixin:
        pass

    class TransformerMixin:
        pass

    def clone(value: Any) -> Any:
        if isinstance(value, BaseEstimator):
            return type(value)(**{name: clone(item) for name, item in value.get_params().items()})
        return copy.deepcopy(value)


def check_is_fitted(step: Any) -> None:
    if not step.__sklearn_is_fitted__():
        from sklearn.exceptions import NotFittedError

        raise NotFittedError(f"This {type(step).__name__} instance is not fitted yet. Call fit first.")
