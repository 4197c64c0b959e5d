import json
from pathlib import Path

import pytest
from distributed import LocalCluster

from kbandit.cli.main import main
from kbandit.whatif import cluster as on_cluster

STUDY = """
experiment = {items = 10000, batches = 5}
arms = [{name = "A", variance = 1.0}, {name = "B", variance = 1.0}]
strategies = [{kind = "equal-split"}]
"""
# As kbandit 0.1.1 wrote it when its scheduler died. Users have such files, so this must never be edited.
RELEASED = """\
batches,strategy,worst_regret,error,worst_difference,at_limit,method,failure,study
2,Equal split,500.0,0.0,0.1,true,exact,,s5c0fc290fcf7/1
3,,,,,,,FutureCancelledError(),s5c0fc290fcf7/1
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study.toml").write_text(STUDY)


@pytest.fixture
def cluster():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", **local) as started:
        yield started


def sweep(batches, cluster=None):
    scheduler = ["--scheduler", cluster.scheduler_address] if cluster else []
    return main(["sweep", "study.toml", "--vary", f"batches={batches}", "--output", "out.csv", "--json", *scheduler])


def written():
    return [line.split(",")[0] for line in Path("out.csv").read_text().splitlines()[1:]]


def test_a_released_file_resumes_and_its_outage_is_retried(capsys):
    Path("out.csv").write_text(RELEASED)
    assert sweep("2,3") == 0
    assert json.loads(capsys.readouterr().out) == {"output": "out.csv", "points": 2, "computed": 1, "failures": []}
    assert Path("out.csv").read_text().splitlines()[:2] == RELEASED.splitlines()[:2]


def test_a_lost_point_is_not_stored_and_the_rest_go_on(cluster, monkeypatch, capsys):
    evaluate = on_cluster.evaluate_point
    monkeypatch.setattr(on_cluster, "evaluate_point", lambda *task: 1 / (task[1]["batches"] - 3) and evaluate(*task))
    assert sweep("2:9", cluster) == 2
    assert "left 1 of 8 points undone (ZeroDivisionError" in capsys.readouterr().err
    assert sorted(written()) == list("2456789")
    assert sweep("2:9") == 0
    assert json.loads(capsys.readouterr().out)["computed"] == 1


def test_a_broken_cluster_is_given_up_and_never_flooded(cluster, monkeypatch, capsys):
    monkeypatch.setattr(on_cluster, "evaluate_point", lambda *_: 1 / 0)
    assert sweep("2:5000", cluster) == 2
    assert "4,999 of 4,999 points undone" in capsys.readouterr().err
    assert written() == []
    assert 20 <= cluster.scheduler.n_tasks < 30


def test_a_cluster_without_workers_does_not_hang(cluster, monkeypatch, capsys):
    cluster.scale(0)
    cluster.sync(cluster._correct_state)
    monkeypatch.setattr(on_cluster, "_WORKERLESS_SECONDS", 0)
    assert sweep("2:9", cluster) == 2
    assert "no workers" in capsys.readouterr().err
