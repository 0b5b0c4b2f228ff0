"""The base class of every rejection that is shown to a user."""

from typing import Any, Self

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy


class OperationRejectedError(Exception):
    """An operation was rejected for a reason that its user can act on.

    `message` is a whole sentence marked with `gettext_lazy` or `ngettext_lazy`, and `params` fill
    its `%(name)s` placeholders when `str(error)` is called, in the language that is active then.
    A parameter may be another exception (the cause), or a list of them, which spaces separate.
    `code` identifies the reason, so that neither code nor tests need to compare sentences. `status`
    and `title` are those of the error page, if no view catches the exception. `retry_seconds`
    is its `Retry-After`, if the same request may succeed later.

    Add a subclass only to catch it or to set those attributes.
    """

    status = 400
    title: str | Promise = gettext_lazy("That cannot be done")
    retry_seconds: int | None = None

    def __init__(self, message: str | Promise = "", code: str = "rejected", **params: Any) -> None:
        self.message, self.code, self.params = message, code, params

    @classmethod
    def from_rejection(cls, error: "OperationRejectedError") -> Self:
        """Return an error of this class with the message, code and parameters of `error`."""
        return cls(error.message, error.code, **error.params)

    def __str__(self) -> str:
        params = {name: self.format_param(name, value) for name, value in self.params.items()}
        return str(self.message % params if params else self.message)

    def format_param(self, name: str, value: object) -> object:
        """Return what the message shows for the parameter `name`."""
        return " ".join(map(str, value)) if isinstance(value, list) else value

    def __reduce__(self) -> tuple[Any, ...]:
        # The default calls `__init__` with `args`, which does not fit a subclass's signature.
        return BaseException.__new__, (type(self),), vars(self)
