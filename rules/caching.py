"""Memoize functions of one model, within a memory bound."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

# A legal model has a few upgrades and choices. A document allows thousands, or a megabyte a model.
MAX_CACHED_IDS = 12

_Function = TypeVar("_Function", bound=Callable[..., Any])


def memoize_by_model(
    max_entries: int, count_ids: Callable[[Any], int]
) -> Callable[[_Function], _Function]:
    """Return a decorator like `lru_cache(max_entries)` that never stores an oversized model.

    The first argument of the decorated function describes a model. The result is stored only if
    `count_ids(model)` is at most `MAX_CACHED_IDS`, so that no entry is much larger than the others.
    """

    def decorate(function: _Function) -> _Function:
        cached_function = lru_cache(max_entries)(function)

        @wraps(function)
        def call_function(model: Any, *args: Any) -> Any:
            if count_ids(model) > MAX_CACHED_IDS:
                return function(model, *args)
            return cached_function(model, *args)

        return cast(_Function, call_function)

    return decorate
