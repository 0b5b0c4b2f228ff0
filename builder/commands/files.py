"""Input and output for commands: list files, standard input and standard output."""

import io
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import cast

from builder.lists.exceptions import ParseError
from builder.lists.limits import MAX_BYTES, MAX_FILE_BYTES
from builder.lists.parsing import list_encoding_notes
from builder.lists.types import ParseResult
from builder.parties.links import parse_any_list


def parse_list_file(path: str) -> ParseResult:
    """Parse the list in the file at `path`, in any file format. "-" is standard input.

    Raise `ParseError` if the file cannot be read or parsed.
    """
    with _open_input(path) as file:
        data = file.read(MAX_FILE_BYTES + 1)
    return parse_any_list(data)


def load_list_file(path: str) -> ParseResult:
    """Like `parse_list_file`, but the message of its `ParseError` starts with `path`."""
    try:
        return parse_list_file(path)
    except ParseError as error:
        raise ParseError(
            "%(path)s: %(cause)s", code="invalid-file", path=path, cause=error
        ) from None


@contextmanager
def _open_input(path: str) -> Iterator[io.BufferedReader]:
    try:
        if path == "-":
            yield cast(io.BufferedReader, sys.stdin.buffer)
        else:
            with Path(path).open("rb") as file:
                yield file
    except OSError as error:
        raise ParseError(
            "The file cannot be read: %(reason)s.",
            code="unreadable-file",
            reason=error.strerror or error,
        ) from None


def parse_list_files(paths: Iterable[str]) -> Iterator[tuple[str, ParseResult | ParseError]]:
    """Yield (source name, `ParseResult` or `ParseError`) for each list in the files at `paths`.

    A `.jsonl` file has one list, as JSON or a code, on each non-blank line, and its source names
    are "path:line number". Any other file is a single list, whose source name is its path.
    """
    for path in paths:
        try:
            if path.lower().endswith(".jsonl"):
                yield from _parse_jsonl_file(path)
            else:
                yield path, parse_list_file(path)
        except ParseError as error:
            yield path, error


def _parse_jsonl_file(path: str) -> Iterator[tuple[str, ParseResult | ParseError]]:
    with _open_input(path) as file:
        # the first bytes of JSON identify its UTF
        encoding = json.detect_encoding(file.peek())
        notes = list_encoding_notes(encoding)
        for number, line in enumerate(_iter_lines(file, encoding), 1):
            if not line.removeprefix("\ufeff").strip():
                continue
            try:
                parse_result = _parse_jsonl_line(line)
                yield f"{path}:{number}", replace(parse_result, notes=(*notes, *parse_result.notes))
            except ParseError as error:
                yield f"{path}:{number}", error


def _iter_lines(file: io.BufferedReader, encoding: str) -> Iterator[str]:
    """Yield the decoded lines of `file`, without their newlines.

    A line longer than `MAX_BYTES` is truncated just past that limit, so it is still detected as too
    long. An invalid byte raises no error here, and affects only its own line.
    """
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    text = io.TextIOWrapper(file, encoding, errors)
    while line := text.readline(MAX_BYTES + 2):
        remainder = line
        while remainder and not remainder.endswith("\n"):
            remainder = text.readline(MAX_BYTES)
        yield line.removesuffix("\n")


def _parse_jsonl_line(line: str) -> ParseResult:
    parse_result = parse_any_list(line.removeprefix("\ufeff").encode(errors="surrogateescape"))
    if parse_result.format in ("text", "csv"):
        raise ParseError("This line is not a party document or a code.", code="invalid-jsonl-line")
    return parse_result


@contextmanager
def handle_broken_pipe() -> Iterator[None]:
    """Run the block and flush standard output; exit silently with status 141 on a broken pipe.

    A pipe breaks if its reader exits early, as with `| head`. This also permanently reconfigures
    standard output to write backslash escapes for characters that it cannot encode.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes at exit
        sys.exit(141)  # as after SIGPIPE, which Windows does not have
