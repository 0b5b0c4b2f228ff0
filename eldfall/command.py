"""The `eldfall` command."""

import atexit
import gc
import io
import os
import sys
import traceback
from argparse import ArgumentParser

USAGE = """\
Eldfall: an unofficial party builder, judge and card printer for Eldfall Chronicles.

usage: eldfall COMMAND [options]

Lists
  validate         Judge lists, and say why each is legal or not
  advise           Suggest how to repair or complete a party
  convert          Write a list in another format
  cards            Print a party's or a faction's cards to a PDF
  sheet            Print the tournament list to a PDF

Hosting
  serve            Run the site
  demo             Make sample events to try things on
  packs            Add, check, list and export editions and homebrew
  backup           Save the whole site to one file
  restore          Bring a backup back, on SQLite or PostgreSQL
  createsuperuser  Make an account that can open /admin/
  changepassword   Set a user's password

`eldfall COMMAND --help` gives a command's options.
`eldfall help --commands` lists every command, Django's included.
"""

# Commands of Django and django-axes that require a migrated database.
_DATABASE_COMMAND_PREFIXES = (
    *("createsuperuser", "changepassword", "clearsessions", "dumpdata", "loaddata"),
    *("shell", "dbshell", "runserver", "axes_"),
)
# These commands fail with exit status 1, which `eldfall` reserves for an illegal list.
_COMMANDS_FAILING_WITH_STATUS_1 = ("help", "createsuperuser", "changepassword")


def main() -> None:
    arguments = sys.argv[1:]
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        # Redirected output would use the system's code page, and lose characters.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if arguments in ([], ["help"], ["--help"], ["-h"]):
        print(USAGE, end="")
    elif arguments in (["version"], ["--version"]):
        print(_format_version())
    else:
        try:
            _run_command(arguments)
        except KeyboardInterrupt:
            sys.exit(130)
        except Exception:
            _exit_with_error(f"{traceback.format_exc()}Eldfall stopped on a fault of its own.")


def _run_command(arguments: list[str]) -> None:
    # Garbage collection of Django's objects, during import and at exit, takes a fifth of a short
    # command's time.
    gc.disable()
    atexit.register(gc.freeze)
    from django import setup
    from django.core.exceptions import ImproperlyConfigured
    from django.db import InterfaceError, OperationalError

    # openpyxl and rustworkx import NumPy, which would reserve 40 MB for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Pydantic would search every installed package for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    _apply_settings_options(arguments)
    try:
        setup()  # Django itself would report an invalid setting as "Unknown command".
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()
        _execute_django_command(arguments)
    except ImproperlyConfigured as error:
        _exit_with_error(str(error))
    except (OperationalError, InterfaceError) as error:
        if "--traceback" in arguments:
            raise
        setting = "DATABASE_URL" if os.environ.get("DATABASE_URL") else "ELDFALL_DATA_DIR"
        _exit_with_error(f"Cannot use the database. Check it and {setting}.\n{str(error).strip()}")


def _apply_settings_options(arguments: list[str]) -> None:
    """Apply `--settings` and `--pythonpath`, which Django would parse only after `setup`."""
    from django.core.management.base import handle_default_options

    parser = ArgumentParser("eldfall", add_help=False, allow_abbrev=False)
    parser.add_argument("--settings", default="eldfall.settings")
    parser.add_argument("--pythonpath")
    handle_default_options(parser.parse_known_args(arguments)[0])


def _execute_django_command(arguments: list[str]) -> None:
    from django.core.management import execute_from_command_line, get_commands

    from builder.catalogue.startup import ensure_database_ready

    if arguments[0].startswith(_DATABASE_COMMAND_PREFIXES) and not {"-h", "--help"} & set(
        arguments
    ):
        ensure_database_ready()
    try:
        execute_from_command_line(["eldfall", *arguments])
    except SystemExit as system_exit:
        command_name = arguments[0]
        if system_exit.code == 1 and (
            command_name in _COMMANDS_FAILING_WITH_STATUS_1 or command_name not in get_commands()
        ):
            sys.exit(2)
        raise


def _format_version() -> str:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return f"eldfall {version('eldfall')}"
    except PackageNotFoundError:
        return "eldfall, run from its source folder"


def _exit_with_error(message: str) -> None:
    print(message, file=sys.stderr)
    sys.exit(2)  # 1 would mean an illegal list
