import json
import math
import re
from pathlib import Path

import pytest
from kbandit.resources import FIRST_EXAMPLE

from kbandit import InputError, Workers, finish, load_study, lock, parse_study, run, save_study, what_if
from kbandit.cli.main import main
from kbandit.study.file import to_document
from kbandit.whatif import live
from kbandit.whatif.live import like_for_like, what_if_live
from kbandit.whatif.settings import SETTINGS
from tests.helpers import binary_study, dated_study, day, study, with_tables

SPLIT = {"kind": "split-then-commit"}
QUICK = {"runs": 1000}


def taken(setting, name, value):
    return parse_study(like_for_like(to_document(setting), setting, name, value))


def skeleton(setting):
    """The what-if before any point is worked out."""
    return next(what_if_live(run(setting, 1), Workers(1)))


@pytest.mark.parametrize(
    "setting",
    [
        dated_study(strategy=SPLIT, calendar={"rollout_days": 56}, analysis=QUICK, batches=3),
        binary_study([SPLIT, {"kind": "test-then-roll"}], QUICK, batches=2, rollout_items=30_000, worthwhile=0.002),
        study((0, 1.0), {"a": 0.3}, QUICK, batches=4, goal="average", prior={"family": "normal", "sd": 0.02}),
    ],
)
def test_a_point_is_the_loss_of_the_study_that_taking_it_makes(setting):
    found = what_if(setting, 1)
    assert len(found.settings) >= 4
    for name, varied in found.settings.items():
        for point in (varied.points[0], varied.points[-1]):
            best = run(setting if point.value == varied.today else taken(setting, name, point.value), 1).best
            assert (point.loss, point.strategy) == (pytest.approx((best.average or best.worst).regret), best.name)


def test_a_simulated_point_has_the_runs_of_the_usual_comparison(monkeypatch):
    monkeypatch.setattr(live, "SETTINGS", {"looks": SETTINGS["looks"]})
    setting = with_tables(study((1.0,) * 3, [], batches=2, stable=False), analysis={})
    found = next(each for each in what_if_live(run(setting), Workers(1)) if len(each.settings["looks"].losses) == 2)
    assert found.settings["looks"].losses[2] == pytest.approx(run(taken(setting, "looks", 2)).best.worst.regret)


def test_a_fixed_test_has_the_textbooks_loss_and_chance_of_error():
    """One look after n of H items loses d (n/2 + (H - n) Φ(-d √n / 2)), and the range is 0.1 at every length."""
    setting = study(strategy=SPLIT, analysis=QUICK, batches=2, rollout_items=90_000)
    found = what_if(setting, 1)

    def wrong(difference, tested):
        return math.erfc(difference * math.sqrt(tested / 8)) / 2

    points = found.settings["items"].points
    assert len(points) == 4
    for point in points:
        tested = point.value / 2
        worst = max(d / 1e4 * (tested / 2 + (100_000 - tested) * wrong(d / 1e4, tested)) for d in range(1001))
        assert (point.loss, point.decision_time) == pytest.approx((worst, tested), rel=1e-3)
        assert point.wrong_winner == pytest.approx(wrong(abs(found.difference), tested), abs=1e-4)


@pytest.mark.parametrize(
    ("setting", "name"),
    [
        (dated_study(strategy=SPLIT, calendar={"rollout_days": 30, "traffic": [9, 9, 9, 9, 9, 4, 4]}), "days"),
        (dated_study(strategy=SPLIT, rollout_items=50_000), "days"),
        (dated_study(strategy=SPLIT, calendar={"rollout_days": 90, "changes": [day(4), day(21)]}), "days"),
        (study(strategy=SPLIT, batches=[1000, 9000], rollout_items=15_000), "items"),
    ],
)
def test_lengths_share_one_horizon_and_one_range(setting, name):
    varied = skeleton(setting).settings[name]
    assert varied.points[0].value < varied.today < varied.points[-1].value
    for point in varied.points:
        other = taken(setting, name, point.value)
        assert other.items + other.rollout == point.horizon == setting.items + setting.rollout
        assert other.largest_difference == pytest.approx(setting.largest_difference, rel=5e-4)


def test_only_the_settings_that_a_study_has_get_a_chart():
    assert list(skeleton(study(strategy=SPLIT, batches=3)).settings) == ["items", "looks", "arms", "rollout-items"]
    assert "arms" not in skeleton(study((0, 1.0), {"kind": "minimax"}, batches=3)).settings
    dated = dated_study((None, None), SPLIT, {"change_on": ["mon"]}, outcome="binary", baseline=0.7)
    found = skeleton(with_tables(dated, guardrails={"harm": 0.01, "least_days": 7})).settings
    assert list(found) == ["days", "looks", "traffic", "arms", "rollout-days", "rate", "harm-chance", "least-days"]
    assert [point.value for point in found["looks"].points] == [1, 2, 3]  # there are only three Mondays


def test_a_shorter_test_without_a_roll_out_is_not_called_a_saving():
    found = what_if(study(strategy=SPLIT | {"schedule": "optimal"}, analysis=QUICK, batches=8), 1)
    assert min(found.settings["items"].losses.values()) < 0.75 * found.settings["items"].losses[10_000]
    assert (
        found.answer == "No change tried in the number of looks or the number of arms saves more than 5% of the loss."
    )


def test_with_a_guardrail_rough_points_come_first_and_none_is_left(monkeypatch):
    monkeypatch.setattr(live, "SETTINGS", {"harm-chance": SETTINGS["harm-chance"]})
    setting = dated_study(strategy=SPLIT | {"schedule": "optimal"}, calendar={"rollout_days": 90}, batches=3)
    seen = []
    work = what_if_live(run(with_tables(setting, guardrails={"harm": 0.005}), 1), Workers(1), is_watched=True)
    found = finish(work, seen.append)
    rough = seen[2]
    assert [point.loss_text()[0] == "≈" for point in rough.points] == [True, False, True]
    assert rough.settings["harm-chance"].losses == pytest.approx(found.settings["harm-chance"].losses, rel=0.05)
    assert found.fraction == 1 > rough.fraction


def test_scaled_losses_are_not_mixed_with_plain_ones():
    result = run(load_study(FIRST_EXAMPLE.with_name("new-supplier.toml")), 1)
    scaled, plain = result.strategies
    assert scaled.worst.regret < plain.worst.regret < 1.2 * scaled.worst.regret
    assert live.Question.of(result).kinds == {"minimax"}


def test_a_locked_study_is_compared_under_its_own_strategy():
    locked = lock(study(strategy=[{"kind": "bather", "a": 0.3}], analysis=QUICK, batches=4))
    found = what_if(with_tables(locked, strategies=[]), 1)
    assert {point.strategy for each in found.settings.values() for point in each.points} == {locked.plan.name}
    assert found.settings["looks"].losses[3] == pytest.approx(locked.plan.worst_loss)


def test_a_point_that_fails_gives_its_reason_and_the_rest_go_on(monkeypatch):
    result, recommended = run(study(strategy=SPLIT, analysis=QUICK, batches=3)), live._recommended
    monkeypatch.setattr(live, "_recommended", lambda at, *rest: 1 / (len(at.arms) < 4) and recommended(at, *rest))
    found = finish(what_if_live(result, Workers(1)))
    assert found.fraction == 1
    assert list(found.settings["arms"].losses) == [2, 3]
    assert "ZeroDivisionError" in found.settings["arms"].points[-1].failure


def test_the_command_prints_what_python_returns(tmp_path, capsys):
    setting = dated_study(strategy=SPLIT, calendar={"rollout_days": 280}, analysis=QUICK)
    save_study(setting, path := tmp_path / "study.toml")
    assert main(["what-if", str(path), "--json"]) == 0
    found = what_if(setting, 1)
    assert json.loads(capsys.readouterr().out) == found.to_json()
    assert main(["what-if", str(path)]) == 0
    words = " ".join(capsys.readouterr().out.split())
    assert words.startswith(found.answer)
    assert f"28 today {found.settings['days'].losses[28]:.0f}" in words


def test_a_study_without_a_worst_case_is_refused():
    with pytest.raises(InputError, match="asks for none"):
        what_if(study(strategy=SPLIT, analysis={"worst_case": False}, batches=3))


def test_the_manual_lists_every_setting_and_which_have_a_chart():
    page = (Path(__file__).parents[2] / "docs" / "what-if.md").read_text("utf-8")
    rows = [line.split("|") for line in page.partition("## The settings")[2].splitlines() if line.startswith("| `")]
    listed = {name: bool(row[3].strip()) for row in rows for name in re.findall("`(.+?)`", row[1])}
    assert listed == {name: bool(setting.nearby) for name, setting in SETTINGS.items()}
