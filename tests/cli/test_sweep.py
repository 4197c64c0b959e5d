import csv
import json
import subprocess
import sys
import time

import pytest

from kbandit import run, save_study, sweep
from kbandit.cli.main import main
from kbandit.whatif.settings import SETTINGS
from tests.helpers import dated_study, study, with_tables

STRATEGIES = [{"kind": "bather", "a": 0.3, "name": "=1+1"}, {"kind": "split-then-commit"}]


@pytest.fixture
def command(tmp_path):
    save_study(study(strategy=STRATEGIES, analysis={"runs": 2000}), tmp_path / "study.toml")
    return lambda output, *more: ["sweep", str(tmp_path / "study.toml"), "--output", str(tmp_path / output), *more]


def test_a_sweep_writes_tidy_rows_and_goes_on_past_a_failure(command, tmp_path, capsys):
    assert main(command("out.csv", "--vary", "batches=1,5", "--vary", "items=10000:40000:2", "--json")) == 0
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [(row["batches"], row["items"]) for row in rows[::2]] == [
        ("1", "10000"),
        ("1", "40000"),
        ("5", "10000"),
        ("5", "40000"),
    ]
    assert rows[0]["strategy"] == "'=1+1"
    assert "needs at least 1 look" in rows[0]["failure"]
    assert float(rows[4]["worst_regret"]) == pytest.approx(run(study(strategy={"a": 0.3}, batches=5)).best.worst.regret)
    assert len(json.loads(capsys.readouterr().out)["failures"]) == 2


def test_a_killed_sweep_resumes_without_loss_or_repeat(command, tmp_path, capsys):
    vary, output = ("--vary", "batches=3:30", "--json"), tmp_path / "out.csv"
    with subprocess.Popen([sys.executable, "-m", "kbandit", *command("out.csv", *vary)]) as process:
        while process.poll() is None and not (output.exists() and output.read_bytes().count(b"\n") > 6):
            time.sleep(0.005)
        process.kill()
    output.write_bytes(output.read_bytes()[:-20])  # as if the kill had come in mid-row
    kept = (output.read_bytes().count(b"\n") - 1) // 2
    assert main(command("out.csv", *vary)) == 0
    assert json.loads(capsys.readouterr().out)["computed"] == 28 - kept
    assert main(command("whole.csv", *vary, "--threads", "1")) == 0
    assert output.read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_another_file_is_never_overwritten(command, tmp_path, capsys):
    (tmp_path / "out.csv").write_text("precious,data")
    assert main(command("out.csv", "--vary", "batches=3")) == 2
    assert "holds something other than this sweep" in capsys.readouterr().err
    assert (tmp_path / "out.csv").read_text() == "precious,data"


def test_a_dask_cluster_gives_the_same_file(command, tmp_path):
    from distributed import LocalCluster

    vary = ("--vary", "arms=2,3", "--vary", "batches=2,4")
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
    ) as cluster:
        assert main(command("dask.csv", *vary, "--scheduler", cluster.scheduler_address)) == 0
    assert main(command("threads.csv", *vary)) == 0
    assert (tmp_path / "dask.csv").read_bytes() == (tmp_path / "threads.csv").read_bytes()


def test_the_fewest_updates_within_a_limit(tmp_path, capsys):
    save_study(study(strategy={"kind": "split-then-commit", "schedule": "optimal"}), tmp_path / "study.toml")
    assert main(["sweep", str(tmp_path / "study.toml"), "--fewest-updates", "82", "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"batches": 5}


@pytest.mark.parametrize("name", SETTINGS)
def test_every_setting_moves_the_worst_case(name):
    strategy = {"kind": "bayes", "prior": {"family": "normal", "sd": 0.02}} if name == "prior-shift" else {"a": 0.3}
    experiment = {"items": 10**6, "baseline": 5.0} if name == "rate" else {}
    setting = study(strategy=strategy, analysis={"runs": 2000}, **experiment)
    setting = dated_study(strategy={"kind": "split-then-commit"}) if SETTINGS[name].dated else setting
    if SETTINGS[name].is_share:
        setting = with_tables(study(strategy={"kind": "split-then-commit"}, batches=3), guardrails={"harm": 0.005})
    low, high = SETTINGS[name].suggest(setting)
    values = {"rate": [0.1, 5], "prior-shift": [0, high]}.get(name, [low, high])
    first, last = (findings[0].worst_regret for _, findings in sweep(setting, {name: values}))
    assert abs(first - last) > 0.001 * first


@pytest.mark.parametrize("vary", ["colour=1", "batches", "batches=a,b", "batches=1:1e9", "a=nan"])
def test_a_bad_axis_is_refused(command, vary, capsys):
    assert main(command("out.csv", "--vary", vary)) == 2
    assert capsys.readouterr().err.count("\n") == 1
