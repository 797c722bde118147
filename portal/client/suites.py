"""Which tasks a suite has."""

import os
from pathlib import Path

import evaluator

_SHIPPED = {"rexbench": "task_templates", "starter": "starter"}


def shipped() -> dict[str, list[str]]:
    root = Path(evaluator.__file__).parent
    return {
        suite: sorted(
            entry.name
            for entry in os.scandir(root / folder)
            if entry.is_dir() and entry.name != "blank" and entry.name[0].isalnum()
        )
        for suite, folder in _SHIPPED.items()
    }


def tasks_of(suite: str) -> list[str]:
    """Asks the site only about a suite that does not ship with this program."""
    if suite in _SHIPPED:
        return shipped()[suite]
    from portal.client.site import Site

    return Site.from_environment(needs_token=False).tasks_of(suite)
