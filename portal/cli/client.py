"""Commands for researchers."""

from pathlib import Path
from typing import Any

import click

from portal.cli.common import json_option

_LEVELS = ("default", "hints", "more_detailed_hints")
_INTERRUPTED = 130


class _Command(click.Command):
    """Turns whatever can be expected to go wrong into a message and an exit code."""

    def invoke(self, ctx: click.Context) -> Any:
        from portal.client.errors import Failure
        from portal.client.terminal import note
        from portal.uploads.errors import BadUpload

        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (Failure, BadUpload, OSError) as error:
            note(f"Error: {error}", colour="red")
            ctx.exit(getattr(error, "exit_code", 1))
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)


def _as_id(_context: click.Context, _parameter: click.Parameter, text: str) -> str:
    import uuid

    try:
        return str(uuid.UUID(text.strip().rstrip("/").rpartition("/")[2]))
    except ValueError:
        raise click.BadParameter(
            "Give the id that submit printed, or its page's address."
        ) from None


_path = click.argument("path", type=click.Path(exists=True, path_type=Path))
_id = click.argument("submission_id", metavar="ID", callback=_as_id)
_yes = click.option("--yes", "-y", is_flag=True, help="Don't ask before spending quota.")
_ENVIRONMENT = "The site's address is read from REXBENCH_URL, and your token from REXBENCH_TOKEN."


@click.command(cls=_Command)
@_path
@click.option("--suite", help="By default, the shipped suite whose tasks the files name.")
@json_option
def check(path: Path, suite: str | None, as_json: bool) -> None:
    """Show how a folder or archive will be read.

    Needs no site for the suites rexbench and starter. Exits with 1 if a patch has no place.
    """
    from portal.client.check import check

    if not check(path, suite, as_json=as_json):
        raise click.exceptions.Exit(1)


@click.command(cls=_Command, epilog=_ENVIRONMENT)
@_path
@click.option("--suite", required=True, help="Such as rexbench or starter.")
@click.option("--agent", required=True, help="The framework, such as OpenHands.")
@click.option("--model", required=True, help="The backbone, such as 'Claude 4 Sonnet'.")
@click.option("--trial", is_flag=True, help="Private and never ranked. Needs no logs.")
@_yes
@json_option
def submit(
    path: Path, suite: str, agent: str, model: str, trial: bool, yes: bool, as_json: bool
) -> None:
    """Submit the patches and logs in a folder or archive."""
    from portal.client import submit
    from portal.client.site import Site
    from portal.client.terminal import say, say_json

    site = Site.from_environment()
    draft = submit.make_draft(site, path, suite)
    submit.show_draft(draft, trial=trial)
    submission = submit.submit(site, draft, agent=agent, model=model, trial=trial, ask=not yes)
    if as_json:
        say_json(submission)
    else:
        say(f"Submitted: {submission['url']}")
        say(f"Follow it with: rexbench status {submission['id']} --wait")


@click.command(cls=_Command, epilog=_ENVIRONMENT)
@_id
@click.option("--wait", is_flag=True, help="Return only when every patch has its outcome.")
@json_option
def status(submission_id: str, wait: bool, as_json: bool) -> None:
    """Show a submission's progress and outcomes."""
    from portal.client import status
    from portal.client.site import Site
    from portal.client.terminal import say_json

    site = Site.from_environment()
    found = status.wait(site, submission_id) if wait else site.get("submissions", submission_id)
    (say_json if as_json else status.show)(found)


@click.command(cls=_Command, epilog=_ENVIRONMENT)
@_id
@_path
@click.option("--even-if-failing", is_flag=True, help="Also send patches that can't be run.")
@_yes
@json_option
def fill(submission_id: str, path: Path, even_if_failing: bool, yes: bool, as_json: bool) -> None:
    """Add the patches that a submission lacks.

    PATH is the folder that you submitted, with the patches added. Those whose place is taken are
    passed over. Exits with 1 if one could not be filled in.
    """
    from portal.client import fill, status
    from portal.client.site import Site
    from portal.client.terminal import say_json

    site = Site.from_environment()
    before = site.get("submissions", submission_id)
    refused = fill.fill(site, before, path, ask=not yes, even_if_failing=even_if_failing)
    (say_json if as_json else status.show)(site.get("submissions", submission_id))
    if refused:
        raise click.exceptions.Exit(1)


@click.command(cls=_Command, epilog=_ENVIRONMENT)
@_id
@click.option("--undo", is_flag=True, help="Take the agent off the leaderboard again.")
@json_option
def publish(submission_id: str, undo: bool, as_json: bool) -> None:
    """Put a submission's agent on the leaderboard.

    Every scored submission of that agent is pooled and shown. Patches and logs stay private.
    """
    from portal.client.site import Site
    from portal.client.terminal import say, say_json

    action = "unpublish" if undo else "publish"
    found = Site.from_environment().post("submissions", submission_id, action)
    if as_json:
        say_json(found)
    else:
        shown = "private" if undo else "published, with all of its finished scored submissions"
        say(f"{found['agent']} with {found['model']} is now {shown}.")


@click.command(cls=_Command, epilog=_ENVIRONMENT)
@_id
@json_option
def cancel(submission_id: str, as_json: bool) -> None:
    """Stop a submission.

    It is withdrawn if none of its patches has finished running. Otherwise the rest count as
    failures.
    """
    from portal.client import status
    from portal.client.site import Site
    from portal.client.terminal import say_json

    found = Site.from_environment().post("submissions", submission_id, "cancel")
    (say_json if as_json else status.show)(found)


@click.command(
    "run-agent",
    cls=_Command,
    epilog=_ENVIRONMENT,
    context_settings={"allow_interspersed_args": False},
)
@click.option("--suite", required=True, help="Such as rexbench or starter.")
@click.option("--runs", type=click.IntRange(1, 999), default=1, help="For each task and level.")
@click.option(
    "--hint-level", "levels", type=click.Choice(_LEVELS), multiple=True, help="May be repeated."
)
@click.option("--task", "tasks", multiple=True, help="May be repeated. By default, every task.")
@click.option("--out", type=click.Path(file_okay=False), help="By default, SUITE-runs.")
@click.option("--timeout", type=click.IntRange(1), help="Seconds, after which a run is stopped.")
@click.option("--stdin", is_flag=True, help="Give the instructions on standard input as well.")
@json_option
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...")
def run_agent(
    suite: str,
    runs: int,
    levels: tuple[str, ...],
    tasks: tuple[str, ...],
    out: str | None,
    timeout: int | None,
    stdin: bool,
    as_json: bool,
    command: tuple[str, ...],
) -> None:
    """Run any agent on fresh copies of the tasks.

    COMMAND runs in the codebase, with your rights and no sandbox. Its patches and logs go to a
    folder that is ready to submit. Run the same command again to resume.

    \b
    In COMMAND      As a variable           Holds
    {instructions}  REXBENCH_INSTRUCTIONS   the path of instructions.md
    {paper}         REXBENCH_PAPER          the folder with the paper
    {codebase}      REXBENCH_CODEBASE       the folder that the command runs in
    {logs}          REXBENCH_LOGS           a folder for the agent's own logs
    {task}          REXBENCH_TASK           also {hint_level} and {run}
    """
    from portal.client import run_agent
    from portal.client.agent import Agent
    from portal.client.site import Site

    site = Site.from_environment(needs_token=False)
    folder = Path(out or f"{suite}-runs")
    jobs = run_agent.plan(site.get("suites", suite), tasks, levels or _LEVELS[:1], runs, folder)
    run_agent.run_all(site, suite, jobs, Agent(command, timeout, stdin))
    run_agent.report(suite, jobs, as_json=as_json)


COMMANDS: list[click.Command] = [check, submit, status, fill, publish, cancel, run_agent]
