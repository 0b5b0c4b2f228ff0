import pickle

import pytest
from django.contrib.messages import get_messages
from django.contrib.messages.middleware import MessageMiddleware
from django.contrib.sessions.middleware import SessionMiddleware
from django.core.management import CommandError, call_command
from django.http import HttpResponse
from django.utils.translation import gettext_lazy, ngettext_lazy

from builder.commands.base import EldfallCommand
from builder.exceptions import OperationRejectedError
from builder.guards.errors import flash_rejection
from builder.lists.exceptions import InputTooLargeError


class LimitExceededError(OperationRejectedError):
    def __init__(self, *, limit):
        message = ngettext_lazy("At most %(limit)s file.", "At most %(limit)s files.", "limit")
        super().__init__(message, code="too-many-files", limit=limit)


def test_parameters_fill_the_message_and_are_not_interpreted():
    error = OperationRejectedError(gettext_lazy("No “%(name)s”."), name="100%(s)")
    assert str(error) == "No “100%(s)”."


def test_message_without_parameters_may_contain_a_percent_sign():
    assert str(OperationRejectedError("50% done")) == "50% done"


def test_rejection_from_another_process_keeps_its_type_code_and_parameters():
    error = pickle.loads(pickle.dumps(LimitExceededError(limit=2)))
    assert type(error) is LimitExceededError
    assert (error.code, error.params) == ("too-many-files", {"limit": 2})
    assert str(error) == "At most 2 files."


def test_causes_are_shown_in_place_of_their_parameter():
    causes = [LimitExceededError(limit=1), LimitExceededError(limit=2)]
    error = OperationRejectedError("Not saved. %(causes)s", causes=causes)
    assert str(error) == "Not saved. At most 1 file. At most 2 files."


def test_conversion_to_another_class_keeps_the_code_and_parameters():
    error = InputTooLargeError.from_rejection(LimitExceededError(limit=2))
    assert (error.status, error.code, error.params) == (413, "too-many-files", {"limit": 2})


def test_only_a_rejection_without_its_own_status_becomes_a_flash_message(rf):
    request = rf.post("/")
    SessionMiddleware(HttpResponse).process_request(request)
    MessageMiddleware(HttpResponse).process_request(request)
    with flash_rejection(request):
        raise LimitExceededError(limit=2)
    with pytest.raises(InputTooLargeError), flash_rejection(request):
        raise InputTooLargeError("Too large.")
    assert [str(message) for message in get_messages(request)] == ["At most 2 files."]


def test_rejection_in_a_command_exits_with_status_2():
    class RejectingCommand(EldfallCommand):
        def handle(self, *args, **options):
            raise LimitExceededError(limit=2)

    with pytest.raises(CommandError, match="At most 2 files") as error_info:
        call_command(RejectingCommand())
    assert error_info.value.returncode == 2
