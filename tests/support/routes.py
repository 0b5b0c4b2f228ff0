"""Enumerate every named route of the site."""

from django.urls import URLResolver, get_resolver


def iter_routes(patterns=None, namespace="", arguments=()):
    """Yield each route's namespaced name, and the names of its arguments."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route_arguments = (*arguments, *pattern.pattern.regex.groupindex)
        if isinstance(pattern, URLResolver):
            nested_namespace = (
                f"{namespace}{pattern.namespace}:" if pattern.namespace else namespace
            )
            yield from iter_routes(pattern.url_patterns, nested_namespace, route_arguments)
        elif pattern.name:
            yield f"{namespace}{pattern.name}", route_arguments
