"""Instructions from a checkout of the RExBench repository."""

from pathlib import Path

from evaluator.instructions import misplaced_hints, split_instructions
from evaluator.reading import read_text
from portal.errors import Refusal
from portal.tasks.models import Task


def import_instructions(checkout: Path, suite_slug: str) -> list[str]:
    """Fill in the pages of listed tasks. An active task keeps the text that its kits hold."""
    tasks = {task.slug: task for task in Task.objects.filter(suite__slug=suite_slug, version=None)}
    found: dict[str, Path] = {}
    for path in sorted(checkout.rglob("instructions.md")):
        name = path.parent.name.lower().replace("_", "-")
        slug = "implicit-ins" if name == "implicit-instructions" else name
        if slug in tasks and read_text(found.setdefault(slug, path)) != read_text(path):
            raise Refusal(f"{found[slug]} and {path} differ. Name the folder that has one of them.")
    if not found:
        raise Refusal(
            f"{checkout} has no <task>/instructions.md for a task of the suite {suite_slug} "
            "that is listed but not yet active."
        )
    for slug, path in found.items():
        levels = split_instructions(read_text(path))
        if complaint := misplaced_hints(levels):
            raise Refusal(f"{path} {complaint}")
        tasks[slug].instructions = {level.value: text for level, text in levels.items()}
    for slug in found:
        tasks[slug].save(update_fields=["instructions"])
    return sorted(found)
