"""What the operator's commands share."""

import contextlib
import json
import os
import signal
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from evaluator.errors import NoVerdict
from portal.errors import Refusal

_SPACES = "\n\t\N{NO-BREAK SPACE}"
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def print_json(data: Any) -> None:
    click.echo(json.dumps(data, indent=2))


def say(text: str, *, err: bool = False) -> None:
    """Print text that a run or a patch may have written, without its control characters."""
    safe = "".join(each if each.isprintable() or each in _SPACES else "\ufffd" for each in text)
    click.echo(safe, err=err)


def progress(line: str) -> None:
    say(line, err=True)


@contextlib.contextmanager
def reporting_errors(as_json: bool = False) -> Iterator[None]:
    """Exit with 2 on any error, since 1 is an answer: the patch or the task is not good."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        if not isinstance(error, NoVerdict | Refusal | OSError | KeyboardInterrupt):
            sys.excepthook(type(error), error, error.__traceback__)
        message = str(error) or "Interrupted."
        if as_json:
            print_json({"outcome": None, "error": message})
        say(f"Error: {message}", err=True)
        sys.exit(2)


def start_django(*, migrate: bool = True) -> None:
    import django

    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "portal.settings")
    django.setup()
    if migrate:
        from portal.operations.database import migrate_database

        migrate_database()
