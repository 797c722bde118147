"""An upload that is being checked and corrected. Submitting it ends the draft."""

import uuid
from datetime import datetime, timedelta

from django.conf import settings
from django.db import models
from django.urls import reverse

from evaluator.hints import HintLevel
from portal.submissions.grid import Place
from portal.submissions.models import HINT_LEVELS
from portal.tasks.models import Suite


class Draft(models.Model):
    # The submission takes this id, which is how a second click finds the first one's work.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="drafts")
    suite = models.ForeignKey(Suite, models.CASCADE, related_name="drafts")
    name = models.CharField(max_length=255, help_text="Of the archive or folder")
    notes = models.JSONField(default=list, blank=True, help_text="Guesses made in reading names")
    created_at = models.DateTimeField(auto_now_add=True)
    updated_at = models.DateTimeField(auto_now=True, db_index=True)

    class Meta:
        ordering = ["-updated_at"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("draft", args=[self.id])

    @property
    def expires_at(self) -> datetime | None:
        days = settings.KEEP_DRAFTS_DAYS
        return self.updated_at + timedelta(days) if days else None

    def patches(self) -> "models.QuerySet[DraftFile]":
        return self.files.filter(kind=DraftFile.Kind.PATCH)

    def spare_logs(self) -> "models.QuerySet[DraftFile]":
        return self.files.filter(kind=DraftFile.Kind.LOG, patch=None)

    def task_names(self) -> list[str]:
        """Every task that a file's name may mention, whether or not it is evaluated here."""
        return list(self.suite.tasks.values_list("slug", flat=True))


class DraftFile(models.Model):
    """A patch, which has a place once it has a task, or a log, which goes where its patch goes."""

    class Kind(models.TextChoices):
        PATCH = "patch"
        LOG = "log"

    draft = models.ForeignKey(Draft, models.CASCADE, related_name="files")
    kind = models.CharField(max_length=8, choices=Kind)
    name = models.TextField()
    digest = models.CharField(max_length=64, help_text="Stored file")
    size = models.PositiveBigIntegerField()

    task = models.SlugField(max_length=100, blank=True, db_index=False)
    hint_level = models.CharField(
        max_length=24, choices=HINT_LEVELS, default=HintLevel.DEFAULT.value
    )
    run = models.PositiveIntegerField(default=1)
    usage = models.JSONField(null=True, blank=True, help_text="Empty until its logs have been read")

    # With a cascade, Django would load every file of a draft in order to delete it.
    patch = models.ForeignKey("self", models.DO_NOTHING, null=True, blank=True, related_name="logs")

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    @property
    def place(self) -> Place:
        return Place(self.task, self.hint_level, self.run)
