from django.conf import settings
from django.db import models
from django.urls import reverse

from portal.models import Work


class Suite(models.Model):
    """A set of tasks with its own leaderboard."""

    slug = models.SlugField(unique=True)
    title = models.CharField(max_length=100)
    description = models.TextField(blank=True)
    position = models.IntegerField(default=100, help_text="Lower numbers are listed first.")
    hints_public = models.BooleanField(
        default=False, help_text="Otherwise only approved accounts get the hints."
    )
    gold_public = models.BooleanField(
        default=False,
        help_text="Only if anyone can read the gold solutions anyway. Submitters then see the "
        "output of runs that failed to execute.",
    )
    complete_only = models.BooleanField(
        default=False, help_text="Take scored submissions only while every listed task is active."
    )
    gpus_need_approval = models.BooleanField(
        "GPUs need approval", default=True, help_text="Only approved accounts may use a GPU."
    )
    # Three full studies as in the paper: 12 tasks, 3 hint levels, 5 runs.
    quota = models.PositiveIntegerField(default=540, help_text="Patches per account and period")
    quota_days = models.PositiveIntegerField(default=30, help_text="The period, which rolls")

    class Meta:
        ordering = ["position", "slug"]

    def __str__(self) -> str:
        return self.title

    @property
    def edition(self) -> "Edition | None":
        """The edition that takes submissions."""
        return self.editions.order_by("number").last()

    def active_versions(self) -> dict[str, "TaskVersion"]:
        """Of the tasks that take patches now, by slug."""
        current = TaskVersion.objects.filter(
            task__suite=self, task__retired=False, task__version=models.F("pk")
        )
        named = current.defer("public", "spec").annotate(slug=models.F("task__slug"))
        return {version.slug: version for version in named.order_by("slug")}


class Task(models.Model):
    """A task's public face. What decides its verdicts is in its current version."""

    suite = models.ForeignKey(Suite, models.PROTECT, related_name="tasks")
    slug = models.SlugField(max_length=100)
    title = models.CharField(max_length=200)
    summary = models.TextField(blank=True)
    kinds = models.JSONField(default=list, blank=True)
    paper = models.TextField(blank=True, help_text="Markdown")
    instructions = models.JSONField(default=dict, blank=True, help_text="Markdown by hint level")
    kits = models.JSONField(default=dict, blank=True, help_text="Stored ZIP by hint level")
    version = models.ForeignKey(
        "TaskVersion",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="Empty for a task that is listed but whose material this site does not hold.",
    )
    next_version = models.ForeignKey(
        "TaskVersion",
        models.PROTECT,
        null=True,
        blank=True,
        related_name="+",
        help_text="Takes over once every scored patch has been evaluated on it.",
    )
    retired = models.BooleanField(default=False)

    class Meta:
        ordering = ["slug"]
        constraints = [models.UniqueConstraint(fields=["suite", "slug"], name="task_slug")]

    def __str__(self) -> str:
        return self.slug

    def get_absolute_url(self) -> str:
        return reverse("task", args=[self.suite.slug, self.slug])

    def show(self, version: "TaskVersion") -> None:
        for name, value in version.public.items():
            setattr(self, name, value)

    @property
    def active(self) -> bool:
        return self.version_id is not None and not self.retired


class TaskVersion(models.Model):
    """An immutable task, named by a digest of everything that affects a verdict."""

    task = models.ForeignKey(Task, models.PROTECT, related_name="versions")
    digest = models.CharField(max_length=64)
    archive = models.CharField(max_length=64, help_text="The stored task folder, gold included")
    spec = models.JSONField(help_text="task.toml, for workers to see whether they can serve it")
    gpus = models.PositiveIntegerField(default=0)
    gold_seconds = models.FloatField(help_text="How long the gold solution runs")
    gold_lines = models.PositiveIntegerField(help_text="Lines that gold adds or removes")
    public = models.JSONField(default=dict, help_text="The task's public fields, with this version")
    gold_files = models.JSONField(default=list, help_text="Files that gold touches. Private.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["task", "digest"], name="version_digest")]

    def __str__(self) -> str:
        return self.digest[:12]


class Edition(models.Model):
    """The tasks that a score is the mean over. Editions are ranked apart."""

    suite = models.ForeignKey(Suite, models.PROTECT, related_name="editions")
    number = models.PositiveIntegerField()
    tasks = models.ManyToManyField(Task, related_name="editions")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["suite", "number"], name="edition_number")]

    def __str__(self) -> str:
        return f"{self.suite}, edition {self.number}"


class TaskImport(Work):
    """A task folder that an admin sent, on its way through calibration and validation."""

    suite = models.ForeignKey(Suite, models.PROTECT, related_name="imports")
    slug = models.SlugField(max_length=100)
    archive = models.CharField(max_length=64, help_text="The stored task folder, gold included")
    spec = models.JSONField()
    calibration_runs = models.PositiveIntegerField(
        null=True, blank=True, help_text="Empty to keep the folder's own targets"
    )
    log = models.TextField(blank=True)
    report = models.JSONField(default=dict, blank=True)
    activated_at = models.DateTimeField(null=True, blank=True)
    created_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+"
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.slug}, import {self.pk}"

    @property
    def valid(self) -> bool:
        return self.state == self.State.FINISHED and self.report.get("problems") == []
