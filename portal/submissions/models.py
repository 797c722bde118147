"""The record of all work. Only `lifecycle` changes the state of a submission or evaluation."""

import uuid

from django.conf import settings
from django.db import models
from django.db.models.functions import Lower
from django.urls import reverse
from django.utils import timezone

from evaluator.hints import HintLevel
from evaluator.verdict import Outcome
from portal.models import Work
from portal.tasks.models import Edition, Suite, Task, TaskVersion

HINT_LEVELS = [(level.value, level.label) for level in HintLevel]
OUTCOMES = [(outcome.value, outcome.label) for outcome in Outcome]


class Agent(models.Model):
    """A framework and a backbone model, owned by an account."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="agents")
    framework = models.CharField(max_length=80)
    model = models.CharField(max_length=80)
    published = models.BooleanField(default=False)
    sample = models.BooleanField(default=False, help_text="Made by the demo; not a real agent.")
    paper_url = models.URLField("paper", max_length=500, blank=True)
    code_url = models.URLField("code", max_length=500, blank=True)
    hidden_reason = models.TextField(
        blank=True, help_text="If set, the agent is off the board and its owner reads this."
    )

    class Meta:
        constraints = [
            models.UniqueConstraint("owner", Lower("framework"), Lower("model"), name="agent_name")
        ]

    def __str__(self) -> str:
        return f"{self.framework} + {self.model}"


class Submission(models.Model):
    """One upload for one agent on one suite."""

    class State(models.TextChoices):
        RUNNING = "running"
        FINISHED = "finished"
        WITHDRAWN = "withdrawn"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    agent = models.ForeignKey(Agent, models.PROTECT, related_name="submissions")
    edition = models.ForeignKey(Edition, models.PROTECT, related_name="submissions")
    scored = models.BooleanField(default=True, help_text="Otherwise a trial: never ranked.")
    state = models.CharField(max_length=12, choices=State, default=State.RUNNING)
    verified = models.BooleanField(default=False, help_text="An admin has read the logs.")
    void_note = models.TextField(
        blank=True, help_text="If set, the submission does not count. This note is public."
    )
    upload_name = models.CharField(max_length=255, blank=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.id.hex[:8]

    def get_absolute_url(self) -> str:
        return reverse("submission", args=[self.id])


class Run(models.Model):
    """One pass over the suite. In a scored submission it has an evaluation for every task."""

    submission = models.ForeignKey(Submission, models.CASCADE, related_name="runs")
    hint_level = models.CharField(max_length=24, choices=HINT_LEVELS)
    number = models.PositiveIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["submission", "hint_level", "number"], name="run_slot")
        ]

    def __str__(self) -> str:
        return f"{self.get_hint_level_display()}, run {self.number}"


class Evaluation(Work):
    """One patch on one task version. It has one verdict, after one or more attempts."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="evaluations", db_index=False)
    task = models.ForeignKey(Task, models.PROTECT, related_name="evaluations")
    version = models.ForeignKey(TaskVersion, models.PROTECT, related_name="evaluations")
    patch = models.CharField(max_length=64, blank=True, help_text="Stored file")
    patch_name = models.TextField(blank=True)
    fingerprint = models.CharField(
        max_length=64, blank=True, help_text="Equal for patches with equal effect"
    )
    logs = models.JSONField(default=dict, blank=True, help_text="Stored file by name")
    created_at = models.DateTimeField(default=timezone.now)
    charged = models.BooleanField(default=False, help_text="Counts against the owner's quota")

    # A verdict is never overwritten. A rerun, a filled gap or a new task version adds a row,
    # which becomes the current one once it has a verdict of its own.
    current = models.BooleanField(default=True)
    replaces = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="replacements"
    )

    # Copied here so that one index orders the queue.
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="evaluations")
    expected_seconds = models.FloatField(default=0)

    # The part of the verdict that its owner may see. The rest is on the attempt.
    outcome = models.CharField(max_length=20, choices=OUTCOMES, blank=True)
    file_recall = models.FloatField(null=True, blank=True)
    files_touched = models.PositiveIntegerField(null=True, blank=True)
    feedback = models.TextField(blank=True)
    exception = models.CharField(max_length=40, blank=True)
    repairs = models.JSONField(default=list, blank=True)
    output_released = models.BooleanField(default=False, help_text="Its owner may read the log.")

    # What the agent's own log says it used. Unknown is null, never zero.
    cost_usd = models.FloatField(null=True, blank=True)
    prompt_tokens = models.BigIntegerField(null=True, blank=True)
    output_tokens = models.BigIntegerField(null=True, blank=True)
    turns = models.PositiveIntegerField(null=True, blank=True)
    agent_seconds = models.FloatField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["run", "task"], condition=models.Q(current=True), name="evaluation_slot"
            ),
            models.CheckConstraint(
                condition=models.Q(state="finished") ^ models.Q(outcome=""),
                name="verdict_when_finished",
            ),
        ]
        indexes = [
            models.Index(
                fields=["state", "owner", "-expected_seconds", "id", "version"],
                name="evaluation_queue",
            ),
            models.Index(fields=["fingerprint", "version"], name="evaluation_twins"),
            # With the run alone, SQLite would go through all that the task has ever had.
            models.Index(fields=["run", "task"], name="evaluation_history"),
        ]

    def __str__(self) -> str:
        return f"Evaluation {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("evaluation", args=[self.run.submission_id, self.pk])


class Attempt(models.Model):
    """One try by one worker. For admins alone: a passing run measures the gold values."""

    evaluation = models.ForeignKey(Evaluation, models.CASCADE, related_name="attempts")
    number = models.PositiveIntegerField()
    worker = models.CharField(max_length=200)
    started_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True, blank=True)
    fault = models.TextField(blank=True)
    outcome = models.CharField(max_length=20, choices=OUTCOMES, blank=True)
    touched = models.JSONField(default=list, blank=True)
    metrics = models.JSONField(default=dict, blank=True)
    reasons = models.JSONField(default=list, blank=True)
    output = models.CharField(max_length=64, blank=True, help_text="Stored file")
    seconds = models.FloatField(null=True, blank=True)
    provenance = models.JSONField(default=dict, blank=True)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["evaluation", "number"], name="attempt_number")
        ]

    def __str__(self) -> str:
        return f"Attempt {self.number}"


class PatchCheck(models.Model):
    """What can be said of a patch without running it. Nothing here depends on gold."""

    version = models.ForeignKey(TaskVersion, models.CASCADE, related_name="+")
    patch = models.CharField(max_length=64, help_text="Stored file")
    outcome = models.CharField(
        max_length=20, choices=OUTCOMES, blank=True, help_text="Empty if the patch applies"
    )
    touched = models.JSONField(default=list)
    fingerprint = models.CharField(max_length=64, blank=True)
    feedback = models.TextField(blank=True)
    repairs = models.JSONField(default=list)
    warnings = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["patch", "version"], name="check_patch")]

    def __str__(self) -> str:
        return self.outcome or "applies"


class Allowance(models.Model):
    """One account's quota on a suite, in place of the suite's own."""

    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="allowances")
    suite = models.ForeignKey(Suite, models.CASCADE, related_name="allowances")
    quota = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "suite"], name="allowance_owner")]

    def __str__(self) -> str:
        return f"{self.quota} patches"


class Turn(models.Model):
    """An account's place in the rotation. It exists while the account has unfinished work."""

    owner = models.OneToOneField(
        settings.AUTH_USER_MODEL, models.CASCADE, primary_key=True, related_name="turn"
    )
    served_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"Turn of account {self.pk}"


class Worker(models.Model):
    """What a worker last said of itself."""

    name = models.CharField(max_length=200, primary_key=True)
    seen_at = models.DateTimeField(db_index=True)
    gpus = models.JSONField(default=list, blank=True)
    serves = models.JSONField(default=list, blank=True, help_text="Task versions that it can run")
    obstacles = models.JSONField(default=dict, blank=True, help_text="Why it can't run the others")
    backends = models.JSONField(default=list, blank=True, help_text="Sandboxes that work")
    problem = models.TextField(blank=True, help_text="Why it takes no work at all")

    def __str__(self) -> str:
        return self.name
