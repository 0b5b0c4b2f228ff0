"""Every route that can print or parse a list declares a rate limit, by call graph analysis."""

from inspect import getmembers, isclass, iscode, isfunction, ismodule

from django.forms import BaseForm
from django.urls import URLResolver, get_resolver

from builder.guards.ratelimit import IMPORTS, PRINTS, apply_rate_limit, get_rate_limit
from builder.lists.formats.writers import write_text
from builder.lists.parsing import parse_list
from builder.printing.pdf import run_print_job


def iter_views(patterns, prefix=""):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from iter_views(pattern.url_patterns, f"{prefix}{pattern.pattern}")
        else:
            yield f"{prefix}{pattern.pattern}", pattern.callback


def collect_code_names(code):
    return set(code.co_names).union(*map(collect_code_names, filter(iscode, code.co_consts)))


def list_references(target):
    """Return the functions and classes that `target` names, wraps or closes over."""
    if isclass(target):
        return [method for _, method in getmembers(target, isfunction)]
    names = collect_code_names(target.__code__)
    references = [target.__globals__.get(name) for name in names]
    references += [
        vars(module).get(name) for module in filter(ismodule, references) for name in names
    ]
    references += [cell.cell_contents for cell in target.__closure__ or ()]
    if "is_valid" not in names:  # A form that is only rendered parses nothing.
        references = [
            reference
            for reference in references
            if not (isclass(reference) and issubclass(reference, BaseForm))
        ]
    return [*references, getattr(target, "__wrapped__", None), getattr(target, "view_class", None)]


def find_reachable(view):
    # `write_text` parses its own output as a check, which is not user input.
    reachable, stack = {write_text}, [view]
    while stack:
        target = stack.pop()
        if (isfunction(target) or isclass(target)) and target not in reachable:
            reachable.add(target)
            if target is view or target.__module__.startswith("builder."):
                stack += list_references(target)
    return reachable


def is_missing_limit(route, view):
    reachable = find_reachable(view)
    if route.endswith(".pdf") or run_print_job in reachable:
        return get_rate_limit(view) is not PRINTS
    return parse_list in reachable and get_rate_limit(view) is None


def test_every_route_that_prints_or_reads_a_list_has_a_limit():
    views = iter_views(get_resolver().url_patterns)
    assert [route for route, view in views if is_missing_limit(route, view)] == []


def test_route_without_limit_is_detected():
    views_by_route = dict(iter_views(get_resolver().url_patterns))
    for route, limit in (("check", IMPORTS), ("api/v1/read", IMPORTS), ("api/v1/cards", PRINTS)):
        unwrapped_view = views_by_route[route].__wrapped__
        assert is_missing_limit(route, unwrapped_view) and not is_missing_limit(
            route, apply_rate_limit(limit, unwrapped_view)
        )
