"""What past data say about the next experiment: the lifts of many tests, a pilot's error, and skewed amounts."""

import json

import numpy as np
import pytest
from scipy.optimize import minimize

from kbandit import InputError, PastLift, fit_lifts, fit_prior, load_study, past_tests, plan, read_export
from kbandit.cli.main import main
from kbandit.data.checks.skew import items_needed, offered_cap


def history(random, tests, arms, draw):
    """Lifts with errors of very different sizes. Those of one test share their control's."""
    errors = np.exp(random.normal(-0.3, 0.6, tests))
    noise = errors[:, None] * random.normal(size=(tests, arms))
    seen = draw((tests, arms - 1)) + noise[:, 1:] - noise[:, :1]
    return [
        PastLift(str(test), str(arm), "control", seen[test, arm], errors[test] * 2**0.5, errors[test], 0, 9, 9)
        for test, arm in np.ndindex(seen.shape)
    ]


@pytest.mark.parametrize(("tests", "arms"), [(150, 2), (12, 20)])
def test_the_fit_is_unbiased_and_its_errors_are_right(tests, arms):
    random = np.random.default_rng(1)
    fits = [fit_lifts(history(random, tests, arms, lambda size: random.normal(0.3, 1, size))) for _ in range(150)]
    means, spreads = np.array([(fit.mean, fit.spread) for fit in fits]).T
    assert (means.mean(), np.mean(spreads**2)) == pytest.approx((0.3, 1), abs=0.06)
    assert np.mean([fit.mean_error for fit in fits]) == pytest.approx(means.std(), rel=0.2)
    assert np.mean([fit.spread_error for fit in fits]) == pytest.approx(spreads.std(), rel=0.25)
    assert np.mean([fit.has_heavy_tails for fit in fits]) < 0.05


def test_maximum_likelihood_agrees_and_heavy_tails_are_noticed():
    random = np.random.default_rng(2)
    lifts = history(random, 3000, 2, lambda size: random.normal(0.3, 1, size))
    seen, noise = np.array([(each.estimate, each.error**2) for each in lifts]).T
    likeliest = minimize(lambda x: (np.log(noise + x[1] ** 2) + (seen - x[0]) ** 2 / (noise + x[1] ** 2)).sum(), [0, 2])
    fit = fit_lifts(lifts)
    assert (fit.mean, fit.spread) == pytest.approx(np.abs(likeliest.x), abs=0.04)
    heavy = fit_lifts(history(random, 3000, 2, lambda size: random.standard_t(3, size)))
    assert heavy.has_heavy_tails
    assert heavy.largest_difference == pytest.approx(5.84, rel=0.15)  # the law's own 99% point


def test_noise_alone_is_not_taken_for_a_spread():
    fit = fit_lifts(history(np.random.default_rng(5), 400, 2, np.zeros))
    assert 0 < fit.spread < 0.3
    assert "noise" in fit.warnings[0]


TESTS = "id,arm,n,y\n" + "".join(
    f"{test},B{test},10000,{100 * test + 60 * (-1) ** test}\n{test},control,10000,{100 * test}\n"
    for test in range(1, 8)
)


def test_lifts_are_taken_within_each_test_and_many_tests_are_not_pooled_unasked(read, tmp_path, capsys):
    with pytest.raises(InputError, match=r"many tests.*--test id"):
        fit_prior(read(TESTS, "arm", "y", "n"))
    assert fit_prior(read(TESTS, "arm", "y", "n", where={"id": "*"}))
    found = past_tests(tmp_path / "data.csv", "id", "arm", "y", "n", better="lower")
    assert [each.estimate for each in found.lifts] == pytest.approx([0.006, -0.006] * 3 + [0.006])
    assert found.lifts[1].error == pytest.approx((2 * 0.023 * 0.977 / 10_000) ** 0.5, rel=1e-3)
    words = ["prior", str(tmp_path / "data.csv"), "--arm", "arm", "--outcome", "y", "--count", "n", "--json"]
    assert main([*words, "--test", "id"]) == 0
    assert 0.005 < json.loads(capsys.readouterr().out)["prior"]["sd"] < 0.007
    for more in ([], ["--test", "id"]):
        assert main([*words, "--where", "id=2", *more]) == 0
        printed = json.loads(capsys.readouterr().out)
        assert printed["prior"]["mean"] == pytest.approx(0.006)
        assert "single comparison" in printed["warnings"][-1]


def test_days_and_paired_subjects_are_not_tests(read):
    assert read(TESTS.replace("id,", "day,"), "arm", "y", "n").tests_column is None
    assert read("trial,arm,y\n1,a,1\n1,b,2\n2,a,3\n2,b,4\n3,a,1\n3,b,5\n", "arm", "y").tests_column is None


def test_a_small_pilots_variance_is_a_range(read):
    planned = plan(read("arm,n,m,v\na,10,5,4\nb,1000,5,4\n", "arm", count="n", mean="m", variance="v"), 1000, 5)
    assert planned.study.arms[0].variance == pytest.approx((4 * 9 / 14.684, 4 * 9 / 4.168), rel=1e-3)  # χ² tables
    assert planned.study.arms[1].variance == 4
    assert "only 9 events" in plan(read("arm,n,y\na,300,4\nb,300,5\n", "arm", "y", "n"), 10**5, 5).notes[0]


@pytest.mark.parametrize(
    ("rows", "items", "expected"),
    [
        ("a,10000,1000\nb,10000,1500", 10**7, 0.052),  # seen, and far beyond the default
        ("a,20,2\nb,20,3", 10**7, 0.025),  # as wide, but only noise
        ("a,10000,100\nb,10000,100", 1000, 0.01),  # the default would be three times the rate
    ],
)
def test_the_range_covers_credible_differences_and_no_negative_rate(read, rows, items, expected):
    study = plan(read("arm,n,y\n" + rows, "arm", "y", "n"), items, 5).study
    assert study.largest_difference == pytest.approx(expected, rel=0.03)


def test_skewed_amounts_are_replayed_unasked_and_their_cap_reaches_the_export(read, tmp_path, capsys):
    values = np.random.default_rng(3).lognormal(0, 1.6, 2000)
    rows = "".join(f"2027-01-11,{'ab'[index % 2]},{value}\n" for index, value in enumerate(values))
    summary, file = read("day,arm,y\n" + rows, "arm", "y"), str(tmp_path / "data.csv")
    own, cap = values[::2] - values[::2].mean(), offered_cap(summary)
    assert items_needed(summary.arms[0]) == pytest.approx(25 * np.mean(own**3) ** 2 / own.var() ** 3, rel=0.02)
    assert cap.variance == pytest.approx(1 - np.minimum(values, cap.value).var() / values.var(), abs=0.01)
    words = ["plan", file, "--arm", "arm", "--outcome", "y", "--batches", "2", "--json"]
    assert main([*words, "--items", "200", "--rollout-items", "300"]) == 0
    (note,) = [each for each in json.loads(capsys.readouterr().out)["warnings"] if "Replayed" in each]
    assert f"--cap {cap.value:g}" in note
    calendar = ["--start", "2027-01-11", "--days", "7", "--traffic", "10,000", "--rollout-days", "30"]
    assert main([*words, *calendar, "--cap", "20", "--save", str(tmp_path / "study.toml")]) == 0
    assert "Replayed" not in capsys.readouterr().out
    study = load_study(tmp_path / "study.toml")
    assert (study.items, study.rollout) == (70_000, 300_000)
    log = read_export(study, file, date="day", arm="arm", outcome="y").log
    assert log[0].total == pytest.approx(np.minimum(values[::2], 20).sum())
    assert offered_cap(read("arm,y\n" + "".join(f"a,{value}\n" for value in np.log(values)), "arm", "y")) is None
