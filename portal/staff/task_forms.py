"""The forms that bring a task's files to the site."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django import forms

from evaluator.errors import TaskError
from evaluator.spec import SLUG
from evaluator.targets import DETERMINISTIC_RUNS, SEEDS
from portal.accounts.models import User
from portal.errors import Refusal
from portal.staff import archives, bundles
from portal.tasks import adding
from portal.tasks.instructions import import_instructions
from portal.tasks.models import Suite, TaskImport

_MOST_RUNS = 1000
_USUAL = f"{DETERMINISTIC_RUNS} runs of a deterministic task, and {SEEDS} seeds of any other"


class SourceForm(forms.Form):
    """Files that come either as an upload or as a folder that the site can read."""

    suite = forms.ModelChoiceField(Suite.objects.all(), empty_label="Choose a suite")
    bundle = forms.FileField(
        label="Archive",
        required=False,
        help_text=f"ZIP, tar or tar.gz, of up to {archives.limits()}.",
        widget=forms.FileInput({"data-most-bytes": archives.MAX_BYTES}),
    )
    folder = forms.CharField(
        label="Or a folder on the server",
        required=False,
        max_length=4096,
        help_text="Its full path, on the machine that serves this site.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""

    def clean_folder(self) -> Path | None:
        if not (typed := self.cleaned_data["folder"].strip("'\"")):
            return None
        folder = Path(os.path.normpath(os.path.expanduser(typed)))
        if not folder.is_absolute():
            raise forms.ValidationError("Give the full path, starting with /.")
        if not os.path.isdir(folder):
            raise forms.ValidationError(f"{folder} is not a folder that the site can read.")
        return folder

    def clean(self) -> None:
        given = [self.cleaned_data.get(name) for name in ("bundle", "folder")]
        if not self.errors.keys() & {"bundle", "folder"} and sum(map(bool, given)) != 1:
            raise forms.ValidationError("Choose an archive or name a folder: one of the two.")

    @contextlib.contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except (Refusal, TaskError, OSError) as error:
            self.add_error(None, bundles.without_scratch(str(error)).splitlines())


class ImportForm(SourceForm):
    slug = forms.RegexField(
        f"^{SLUG}$",
        label="Name",
        required=False,
        max_length=50,
        help_text="Leave it empty to use the folder's name. The name of a task that the suite "
        "already has makes a new version of it.",
        error_messages={"invalid": "Use lower-case letters, digits and hyphens."},
    )
    calibration = forms.ChoiceField(
        label="Targets",
        choices=[
            ("keep", "Keep the folder's own targets, and calibrate only if it has none"),
            ("usual", f"Calibrate: {_USUAL}"),
            ("more", "Calibrate on more seeds"),
        ],
        initial="keep",
        widget=forms.RadioSelect,
    )
    seeds = forms.IntegerField(required=False, min_value=SEEDS, max_value=_MOST_RUNS)

    def clean_seeds(self) -> int | None:
        seeds: int | None = self.cleaned_data["seeds"]
        if self.cleaned_data.get("calibration") == "more" and not seeds:
            raise forms.ValidationError("Say on how many seeds to calibrate.")
        return seeds

    def queue(self, by: User) -> TaskImport | None:
        """None if the task is refused, and then the form has the reasons."""
        answers = self.cleaned_data
        runs = {"keep": None, "usual": 0, "more": answers["seeds"]}[answers["calibration"]]
        if bundle := answers["bundle"]:
            source = bundles.from_archive(bundle.name, bundle, answers["slug"])
        else:
            source = bundles.from_server(answers["folder"], answers["slug"])
        with self.explaining(), source as folder:
            draft = adding.draft_import(folder, answers["suite"], calibration_runs=runs, by=by)
            return adding.queue_import(draft)
        return None


class InstructionsForm(SourceForm):
    def save(self) -> list[str]:
        """The tasks that got instructions. If there are none, the form has the reason."""
        checkout = self.cleaned_data["folder"]
        with self.explaining(), bundles.scratch() as home:
            if bundle := self.cleaned_data["bundle"]:
                checkout = home / bundle.name
                archives.unpack(bundle.name, bundle, checkout, keep_links=False)
            return import_instructions(checkout, self.cleaned_data["suite"].slug)
        return []


class SeedsForm(forms.Form):
    seeds = forms.IntegerField(
        required=False,
        min_value=DETERMINISTIC_RUNS,
        max_value=_MOST_RUNS,
        help_text=f"Leave it empty for the usual, which is also the least: {_USUAL}.",
    )
