"""Detect undefined variables in the project's templates.

Django renders a failed lookup as an empty string, or as None in `if` and `for`, and reports it only
to the `django.template` logger. These failed lookups are allowed:

- an attribute of None, such as `party.name` when `party` is None;
- an index past the end of a sequence, such as `games.0`;
- a request parameter, such as `request.GET.page`;
- a variable that the same template file declares in a comment: `{# Optional: title, row.note #}`.
"""

import inspect
import logging
import re
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from django.conf import settings
from django.http import QueryDict
from django.template import VariableDoesNotExist

OPTIONAL_DECLARATION = re.compile(r"\{#.*?\bOptional: ([\w., ]+?)\.? #\}")


@cache
def read_optional_variables(template_path):
    declarations = OPTIONAL_DECLARATION.findall(template_path.read_text(encoding="utf-8"))
    return {name.strip() for declaration in declarations for name in declaration.split(",")}


def find_caller_locals(function_name):
    """Return the locals of the innermost running call of `function_name`, or an empty dict."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name != function_name:
        frame = frame.f_back
    return frame.f_locals if frame else {}


def is_project_template(template_path):
    return any(map(template_path.is_relative_to, settings.TEMPLATES[0]["DIRS"]))


def is_lookup_allowed(container, key):
    is_index = isinstance(container, list | tuple) and key.isdigit()
    return is_index or container is None or isinstance(container, QueryDict)


class UndefinedVariableCollector(logging.Filter):
    """Collects messages instead of raising, because the operators of `if` swallow exceptions."""

    def __init__(self):
        super().__init__()
        self.messages = []

    def filter(self, record):
        self.check_lookup(record)
        # Drop the record: pytest's log capture would format the whole context, querysets included.
        return False

    def check_lookup(self, record):
        # An AttributeError comes from inside a property, and `if` can swallow that too.
        error = record.exc_info[1] if record.exc_info else None
        if not isinstance(error, VariableDoesNotExist | AttributeError):
            return
        if getattr(error, "silent_variable_failure", False):  # an empty one-to-one relation
            return
        # The record names only the outermost template and one segment of the variable, so the
        # included file and the dotted path are read from Django's stack frames.
        node = find_caller_locals("render_annotated").get("self")
        lookup = find_caller_locals("_resolve_lookup")
        if node is None or is_lookup_allowed(lookup["current"], lookup["bit"]):
            return
        template_path = Path(node.origin.name)
        if not is_project_template(template_path):
            return
        segments = lookup["self"].lookups
        variable = ".".join(segments[: segments.index(lookup["bit"]) + 1])
        if variable not in read_optional_variables(template_path):
            location = f"{node.origin.template_name}:{node.token.lineno}"
            self.messages.append(f"{location}: `{variable}` is undefined")

    def pop_messages(self):
        """Return the distinct messages since the last call."""
        messages, self.messages = self.messages, []
        return sorted(set(messages))


@contextmanager
def capture_undefined_variables():
    """Yield an `UndefinedVariableCollector` that receives the failed lookups of every thread."""
    logger, collector = logging.getLogger("django.template"), UndefinedVariableCollector()
    previous_level = logger.level
    logger.setLevel(logging.DEBUG)
    logger.addFilter(collector)
    try:
        yield collector
    finally:
        logger.removeFilter(collector)
        logger.setLevel(previous_level)
