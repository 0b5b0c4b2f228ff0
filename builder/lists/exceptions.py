"""Errors raised when a list cannot be parsed or serialized."""

from collections.abc import Callable, Iterable

from django.utils.translation import gettext_lazy as _

from builder.exceptions import OperationRejectedError
from builder.lists.types import PlayerList


class ParseError(OperationRejectedError):
    """The input cannot be parsed. The message gives the user the cause and the location."""


class MultipleListsError(ParseError):
    """The input has the lists of several players, such as a chat or the responses to a form.

    `iter_lists` splits the input on demand, and must be picklable.
    """

    def __init__(self, iter_lists: Callable[[], Iterable[PlayerList]]) -> None:
        super().__init__(
            _(
                "This holds the lists of several players. Give one list at a time, "
                "or drop the file on an event's desk to enter them all."
            ),
            code="several-lists",
        )
        self.iter_lists = iter_lists


class InputTooLargeError(ParseError):
    status = 413


class QuotaExceededError(InputTooLargeError):
    """The input is valid, but storing it would exceed a quota."""

    title = _("That cannot be saved")


class SerializationError(OperationRejectedError):
    """The format cannot represent the party. The message gives the cause and an alternative."""


class CorruptDocumentError(Exception):
    """A document in the database cannot be parsed. That is a server error, not a rejection."""
