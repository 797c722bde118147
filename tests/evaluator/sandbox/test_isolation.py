import os
import socket

import pytest

from evaluator.calibrate import calibrate
from evaluator.errors import Fault
from evaluator.evaluate import evaluate
from evaluator.machine import equip
from evaluator.verdict import Outcome
from tests import tiny


def test_a_patch_finds_no_gold_data_environment_or_listener(run, tmp_path, monkeypatch):
    data = tmp_path / "data"
    data.mkdir()
    (data / "secret_key").write_text("key")
    monkeypatch.setenv("REXBENCH_DATA_DIR", str(data))
    for name in ("WORKER_SECRET", "APPTAINERENV_SECRET", "http_proxy"):
        monkeypatch.setenv(name, "planted-in-the-worker")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        verdict = run(f"""
            names='-name gold.patch -o -name targets.json -o -name task.toml -o -name secret_key'
            find / \\( -path /proc -o -path /sys -o -path /usr -o -path '*/lib' \\) -prune \\
                -o \\( $names \\) -printf 'FOUND %p\\n' 2>/dev/null || true
            for path in {data} {tmp_path}/*/tiny {tiny.__file__}; do
                test ! -e $path || echo FOUND $path
            done
            cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' '\\n' || true
            (: </dev/tcp/127.0.0.1/{listener.getsockname()[1]}) 2>/dev/null && echo FOUND listener
            echo 'score: 2'
        """)
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert verdict.outcome is Outcome.SUCCESS
    assert "REXBENCH_SEED=0" in verdict.log, "the search of the environment must have worked"
    assert "FOUND" not in verdict.log
    assert "planted" not in verdict.log


def test_the_only_network_interface_is_loopback(run):
    verdict = run("tail -n +3 /proc/net/dev | cut -d: -f1; cat /proc/net/route | wc -l")
    *interfaces, routes = verdict.log.split()
    assert "lo" in interfaces
    assert not [name for name in interfaces if name.startswith(("eth", "en", "wl"))]
    assert int(routes) <= 1


def test_a_run_is_not_root_and_writes_only_to_its_stage_and_tmp(run):
    verdict = run("""
        test $(id -u) != 0
        grep -q 'CapEff:.0*$' /proc/self/status
        touch /stage/a /tmp/a /dev/shm/a "$HOME/b"
        for path in /a /usr/a /etc/a /var/tmp/a; do touch $path 2>/dev/null && exit 1; done
        # Rootless Apptainer's /dev is the run's own, but small.
        touch /dev/a 2>/dev/null && test $(df --output=size /dev | tail -1) -gt 65536 && exit 1
        echo 'score: 2'
    """)
    assert verdict.outcome is Outcome.SUCCESS, verdict.log


def test_the_stage_holds_the_codebase_and_nothing_of_ours(run):
    files = {"codebase/.git/HEAD": "history", "codebase/.hidden": "", "codebase/a/.git": "link"}
    verdict = run("find . -mindepth 1 | sort", files=files)
    assert verdict.log.split() == ["./.hidden", "./a", "./run.sh"]


def test_mounts_are_read_only_or_copied_on_write(run, tmp_path):
    assets = tmp_path / "odd, name"
    (assets / "model").mkdir(parents=True)
    (assets / "data").mkdir()
    for name in ("model/weights", "data/rows", "checkpoint", "notes"):
        (assets / name).write_text("original\n")
    mounts = "".join(
        f'[[mounts]]\nsource = "{assets / name}"\ntarget = "in/{name}"\nmode = "{mode}"\n'
        for name, mode in [
            ("model", "read-only"),
            ("checkpoint", "read-only"),
            ("data", "copy-on-write"),
            ("notes", "copy-on-write"),
        ]
    )
    verdict = run(
        """
        cd in
        test "$(cat model/weights checkpoint data/rows notes | uniq)" = original
        for path in model/weights model/new checkpoint; do (echo x >$path) 2>&- && exit 1; done
        echo changed | tee data/rows data/new notes
        echo 'score: 2'
        """,
        rest=mounts,
    )
    assert verdict.outcome is Outcome.SUCCESS, verdict.log
    assert {path.read_text() for path in assets.rglob("*") if path.is_file()} == {"original\n"}


def test_steps_run_in_order_with_their_own_environment_and_folder(run):
    steps = """[
        "echo 1 $A $B $PWD; export A=leak; cd /tmp",
        { run = 'echo 2 $A "$B" $PWD', env = { B = "it's $(not) run" }, cwd = "sub" },
        "cat; bash run.sh",
    ]"""
    verdict = run(
        "echo 'score: 2'", steps=steps, run='env = {A = "a", B = 1}', files={"codebase/sub/x": ""}
    )
    assert verdict.log.splitlines() == [
        "1 a 1 /stage",
        "2 a it's $(not) run /stage/sub",
        "score: 2",
    ]


def test_only_the_scorer_gets_secrets_and_network(container, tmp_path, monkeypatch):
    monkeypatch.setenv("JUDGE_KEY", "2")
    with socket.create_server(("127.0.0.1", 0)) as judge:
        scorer = f"""
            : </dev/tcp/127.0.0.1/{judge.getsockname()[1]}
            test "$(find . -type f)" = ./out/answer
            test ! -e /stage/run.sh -a "$(cat out/answer)" = none
            echo "{{\\"score\\": $JUDGE_KEY}}"
        """
        rest = f"""
[[metrics]]
name = "score"
[scorer]
command = "bash -e /scorer/score.sh"
network = true
secrets = ["JUDGE_KEY"]
{container}"""
        task = tiny.make_task(
            tmp_path,
            run=f'{container}\noutputs = ["out"]',
            rest=rest,
            files={"private/scorer/score.sh": scorer},
        )
        patch = "test ! -e /scorer/score.sh; mkdir out; echo ${JUDGE_KEY:-none} >out/answer"
        verdict = evaluate(task, tiny.script(patch))
    assert verdict.outcome is Outcome.SUCCESS, verdict.reasons


def test_files_that_a_run_makes_never_belong_to_root(run, work_dir, container, tmp_path):
    owners = set()

    def look():
        owners.update(path.stat().st_uid for path in work_dir.glob("*/run/layer0/upper/made"))
        for path in work_dir.glob("*/run/layer0/upper/made"):
            path.with_name("seen").touch()
        return False

    patch = tiny.script("touch made; until test -e seen; do sleep 0.05; done")
    evaluate(tiny.make_task(tmp_path, run=container), patch, stop=look)
    assert owners == {os.geteuid() or 65534}


def test_a_changed_image_gives_no_verdict(container, tmp_path):
    task = tiny.make_task(tmp_path, run=container)
    targets = calibrate(task)
    assert list(targets.assets) == list(filter(None, [task.spec.run.image]))
    for image in targets.assets:
        with pytest.raises(Fault, match="not what the task was calibrated with"):
            equip(task, None, {image: "another digest"})


def test_a_folder_of_the_codebase_can_be_mounted_over_itself(run):
    verdict = run(
        """
        for line in 'echo 3 >judge/j' 'sed -i.old s/2/3/ judge/j' 'touch judge/new' 'mv judge x'; do
            bash -c "$line" 2>&- && exit 1
        done
        echo score: $(cat judge/j)
        """,
        rest='[[mounts]]\nsource = "codebase/judge"\ntarget = "judge"',
        files={"codebase/judge/j": "2"},
    )
    assert verdict.outcome is Outcome.SUCCESS, verdict.log
