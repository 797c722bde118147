"""The documented settings. check_deploy.py tries the files that need other programs."""

import re
import sys

import pytest

from tests import servers

DEPLOY = servers.ROOT / "deploy"
MANAGE = [sys.executable, servers.ROOT / "manage.py"]


def documented_settings():
    found = dict(re.findall(r"^(\w+)=(.*)$", (DEPLOY / "rexbench.env").read_text(), re.MULTILINE))
    return {name: value for name, value in found.items() if not name.endswith("_DIR")}


def test_djangos_deployment_check_is_clean(tmp_path):
    env = servers.environment(tmp_path, documented_settings())
    done = servers.rexbench(env, "check", "--deploy", "--fail-level", "WARNING", program=MANAGE)
    assert "no issues (0 silenced)" in done.stdout


@pytest.mark.parametrize(
    ("name", "value"),
    [("REXBENCH_PUBLIC_URL", "rexbench.example.org"), ("REXBENCH_KEEP_DRAFTS_DAYS", "a week")],
)
def test_a_wrong_setting_is_named(tmp_path, name, value):
    done = servers.rexbench(servers.environment(tmp_path, {name: value}), "health", check=False)
    assert done.returncode == 2
    assert name in done.stderr
    assert "Traceback" not in done.stderr


def test_the_slurm_script_reads_settings_that_are_named_like_a_program(tmp_path):
    (tmp_path / "env").write_text("SETTING=read\n")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/rexbench").write_text('#!/bin/sh\necho "$SETTING $1"\n')
    (tmp_path / "bin/rexbench").chmod(0o755)
    done = servers.rexbench(None, "env", tmp_path, program=[DEPLOY / "worker.sbatch"], cwd=tmp_path)
    assert done.stdout == "read worker\n"


def test_the_manual_lists_every_variable_of_the_settings():
    files = ("portal/settings.py", "portal/accounts/settings.py", "portal/stores/choice.py")
    source = "".join((servers.ROOT / name).read_text() for name in files)
    names = set(re.findall(r'"((?:REXBENCH|AWS)_\w+|[A-Z]+_URL)"', source))
    manual = (servers.ROOT / "docs/operating.md").read_text()
    assert "DATABASE_URL" in names
    assert [name for name in names if f"`{name}`" not in manual] == []
