import json
import sys
from pathlib import Path

import pytest

from kbandit import InputError, advise, load_study, lock, parse_study, replay, run, save_study, summarize
from kbandit.analysis.run import run_to_choose
from kbandit.study.file import to_document
from tests.helpers import document, log_of, study

SPLIT = {"kind": "split-then-commit", "schedule": "optimal"}
SEVERAL = [{"kind": "equal-split"}, SPLIT, {"kind": "bather", "a": 0.3}]
STORED = Path(__file__).with_name("locked")


def edited(setting, table, **keys):
    changed = to_document(setting)
    changed[table] = changed.get(table, {}) | keys
    return parse_study(changed)


def test_a_locked_study_ignores_its_analysis_table(tmp_path):
    setting = study((1.0,) * 3, SPLIT, {"runs": 2000}, batches=5)
    assert advise(edited(setting, "analysis", runs=500, seed=9)).next != advise(setting).next
    save_study(lock(setting), tmp_path / "locked.toml")
    locked = edited(load_study(tmp_path / "locked.toml"), "analysis", runs=500, seed=9)
    assert advise(locked).next == advise(setting).next
    found = run(locked).best
    assert (found.locked, found.instructions) == (True, run(setting).best.instructions)


def test_lock_takes_the_recommended_the_named_or_the_followed():
    setting = study(strategy=SEVERAL, batches=5)
    assert lock(setting).plan.name == run(setting).best.name == "Split, then commit, best sizes"
    assert lock(setting, "bather").plan.name == lock(setting, "bather's rule, a = 0.3").plan.name
    started = setting.model_copy(update={"log": tuple(log_of((1, 0, 1000, 1.0), (1, 1, 1000, 2.0)))})
    locked = lock(started)
    assert (locked.plan.name, locked.log, lock(locked)) == ("Equal split", started.log, locked)
    assert run(locked).answer.startswith("The locked plan is an equal split")
    with pytest.raises(InputError, match="no strategy called 'ucb'; name one of “Equal split”"):
        lock(setting, "ucb")
    with pytest.raises(InputError, match="already locked to “Equal split”"):
        lock(locked, "bather")


def test_unlocked_advice_names_its_rule_the_better_one_and_that_it_was_solved_afresh():
    advice = advise(study(strategy=SEVERAL, batches=5), log_of((1, 0, 1000, 1.0), (1, 1, 1000, 2.0)))
    assert (advice.rule, advice.locked) == ("Equal split", False)
    assert "solved afresh" in advice.warnings[-2]
    assert "recommends “Split, then commit, best sizes”" in advice.warnings[-1]


def test_advice_tosses_no_coin_that_run_does_not_recommend_but_keeps_one_that_was_tossed():
    def with_seed(seed):
        return study((0, 1.0), {"kind": "minimax"}, {"seed": seed}, batches=3, largest_difference=0.05)

    found = run(with_seed(1)).strategies[0]
    assert found.start_probability < 0.8
    assert advise(with_seed(1)).probabilities["arm 1"] == 1
    assert lock(with_seed(1)).plan.rule == found.coin_free.policy.to_dict()
    stayed = [advise(with_seed(seed), log_of((1, 0, 3333, 0.0))) for seed in range(8)]
    assert any(advice.committed and "as advised" not in str(advice.warnings) for advice in stayed)


@pytest.mark.parametrize(
    ("change", "key"),
    [
        (lambda d: d["experiment"].update(items=20_000), "experiment.items: the locked plan was made for 10000"),
        (lambda d: d["experiment"].update(delay=1), "experiment.delay"),
        (lambda d: d["experiment"].update(largest_difference=0.5), "experiment.largest_difference: .* without it"),
        (lambda d: d["arms"][1].update(variance=2.0), r"arms\[2\].variance"),
        (lambda d: d["arms"].append({"name": "more", "variance": 1.0}), "arms: .* 2 arms"),
        (lambda d: d["arms"].reverse(), r"arms\[1\].name: .* in another place"),
        (lambda d: d["strategies"][0].update(a=0.5), r"strategies\[1\].a"),
        (lambda d: d.update(strategies=[{"kind": "ucb"}]), "strategies: .* bather, is gone"),
        (lambda d: d["plan"]["rule"].update(a=[9.0, 9.0]), "plan: has been edited"),
    ],
)
def test_editing_what_the_plan_was_made_for_is_refused(change, key):
    stored = to_document(lock(study(strategy={"a": 0.3})))
    change(stored)
    with pytest.raises(InputError, match=f"^{key}.*lock --force.*the log is kept"):
        parse_study(stored)


def test_labels_and_further_rivals_may_change():
    stored = to_document(locked := lock(study(strategy={"a": 0.3})))
    stored["experiment"] |= {"unit": "euros", "value_per_unit": 2.0, "delay": 0}
    stored["arms"][0]["name"] = "control"
    stored["strategies"] = [{"kind": "greedy"}, stored["strategies"][0] | {"name": "Ours"}]
    assert list(advise(parse_study(stored)).next.values()) == list(advise(locked).next.values())
    assert run(parse_study(stored)).to_json()["recommended"] == 1


def test_a_replay_plays_the_locked_rule(tmp_path):
    (tmp_path / "past.csv").write_text("arm,y\n" + "".join(f"arm {n % 3},{n % 7 + n % 3 / 20}\n" for n in range(210)))
    setting, past = study((4.0,) * 3, SPLIT, {"runs": 300}, batches=4), summarize(tmp_path / "past.csv", "arm", "y")
    assert replay(edited(lock(setting), "analysis", runs=5000), past)[0].replayed == replay(setting, past)[0].replayed


@pytest.mark.parametrize("path", sorted(STORED.glob("*.toml")), ids=lambda path: path.stem)
def test_studies_locked_by_earlier_releases_give_the_same_advice(path):
    """Users have files like these, so neither they nor their advice may ever be edited."""
    locked, expected = load_study(path), json.loads(path.with_suffix(".json").read_text("utf-8"))
    assert len(expected) > 2
    for batch, counts in enumerate(expected):
        assert list(advise(locked, [row for row in locked.log if row.batch <= batch]).next.values()) == counts


def test_a_study_without_a_worst_case_can_be_locked():
    assert lock(parse_study(document(analysis={"worst_case": False}))).plan.worst_loss is None


def test_choosing_a_rule_neither_bounds_all_plans_nor_plans_for_protection(monkeypatch):
    setting = study(strategy=[], analysis={"runs": 500}, batches=2)
    whole = run(setting)
    assert whole.protected
    monkeypatch.setattr(sys.modules["kbandit.analysis.run"], "protected", None)
    assert run_to_choose(setting, 1).least_possible is None
    assert (lock(setting).plan.rule, advise(setting).rule) == (whole.best.policy.to_dict(), whole.best.name)
