"""A task folder. docs/task-format.md describes it."""

import hashlib
import json
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from evaluator import assets, tree
from evaluator.errors import TaskError
from evaluator.hints import HintLevel
from evaluator.instructions import split_instructions
from evaluator.patch import Patched, apply_patch
from evaluator.reading import read_text
from evaluator.spec import SLUG, Spec, read_spec
from evaluator.targets import Targets, read_targets

STARTER = Path(__file__).parent / "starter"
_DECISIVE = ("codebase", "private/gold.patch", "private/scorer", "private/variants")
_DESCRIPTIVE = ("task.toml", "instructions.md", "paper", "private/targets.json")


@dataclass(frozen=True)
class Task:
    folder: Path
    spec: Spec

    @property
    def slug(self) -> str:
        return self.folder.name

    @property
    def codebase(self) -> Path:
        return self.folder / "codebase"

    @property
    def private(self) -> Path:
        return self.folder / "private"

    @property
    def instructions(self) -> dict[HintLevel, str]:
        return split_instructions(read_text(self.folder / "instructions.md"))

    @property
    def paper(self) -> str:
        return "\n\n".join(map(read_text, sorted(self.folder.glob("paper/[!.]*.md"))))

    @property
    def gold_patch(self) -> bytes:
        return (self.private / "gold.patch").read_bytes()

    @cached_property
    def gold(self) -> Patched:
        gold = self.apply(self.gold_patch)
        if gold.outcome:
            raise TaskError(f"{self.private / 'gold.patch'}: {gold.outcome.label}. {gold.feedback}")
        return gold

    @property
    def targets(self) -> Targets:
        return read_targets(self.private / "targets.json", self.spec)

    def apply(self, patch: bytes) -> Patched:
        mounts = [mount.target for mount in self.spec.mounts]
        return apply_patch(patch, self.codebase, protected=self.spec.run.protected, mounts=mounts)

    def files(self, *, decisive_only: bool = False) -> Iterator[tree.Entry]:
        """The task's own files. Notes, samples and whatever else lies in the folder stay out."""
        bundled = (source for source in self.spec.sources if not assets.is_external(source))
        parts = [*_DECISIVE, *map(os.path.normpath, bundled)]
        for part in parts if decisive_only else [*parts, *_DESCRIPTIVE]:
            if (path := self.folder / part).exists():
                yield part, path.stat()
                yield from ((f"{part}/{name}", status) for name, status in tree.sources(path))

    def digest(self) -> str:
        """Of everything that affects a verdict: not the title, paper or instructions."""
        spec = self.spec.model_dump(exclude={"title", "summary", "kinds"}, exclude_defaults=True)
        targets = self.targets.model_dump(exclude={"calibration"})
        hasher = hashlib.sha256(json.dumps([spec, targets], sort_keys=True).encode())
        for name, status in self.files(decisive_only=True):
            content = ""
            if stat.S_ISLNK(status.st_mode):
                content = f"link {os.readlink(self.folder / name)}"
            elif stat.S_ISREG(status.st_mode):
                with (self.folder / name).open("rb") as file:
                    checksum = hashlib.file_digest(file, "sha256").hexdigest()
                content = f"{tree.plain_mode(status.st_mode):o} {checksum}"
            hasher.update(os.fsencode(f"{name}\0{content}\0"))
        return hasher.hexdigest()


def load_task(folder: Path) -> Task:
    folder = Path(os.path.abspath(folder))
    task = Task(folder, read_spec(folder / "task.toml"))
    if not task.codebase.is_dir():
        raise TaskError(f"{task.codebase} is missing. Put the paper's code there.")
    if not (task.private / "gold.patch").is_file():
        raise TaskError(f"{task.private / 'gold.patch'} is missing. Put the gold solution there.")
    if problem := next(_problems(task), None):
        raise TaskError(f"{folder / 'task.toml'}: {problem}")
    return task


def check_slug(slug: str) -> None:
    if not re.fullmatch(SLUG, slug) or len(slug) > 50:
        raise TaskError(
            f"{slug!r} can't be a name. Use up to 50 lower-case letters, digits and hyphens, "
            "as in 'probe-precision'."
        )


def _problems(task: Task) -> Iterator[str]:
    spec, private = task.spec, task.private.resolve()
    for source in spec.sources:
        if not assets.is_external(source) and ".." in Path(source).parts:
            yield f"{source!r} leaves the task folder. Give an absolute path, or 'assets:NAME'."
    secrets = [private / name for name in ("gold.patch", "targets.json", "scorer")]
    secrets.append(task.folder.resolve() / "task.toml")
    for source in filter(None, (spec.run.image, *(mount.source for mount in spec.all_mounts))):
        path = (task.folder / source).resolve()
        if any(secret.is_relative_to(path) or path.is_relative_to(secret) for secret in secrets):
            yield f"{source!r} would put private files into the sandbox."
    for variant in spec.variants:
        folder = task.private / "variants" / variant.name
        if not (variant.env or variant.mounts or any(tree.sources(folder))):
            yield f"variants: {variant.name!r} changes nothing. Put its input in {folder}."
