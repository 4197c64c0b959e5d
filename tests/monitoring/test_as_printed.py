"""Every kind of rule against its own printed table or instructions, read as a user would, on random logs."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from kbandit import LogEntry, advise, load_study, lock, parse_study
from kbandit.cli.main import main
from kbandit.monitoring.following import follow_study
from kbandit.monitoring.lock import locked_rule
from kbandit.monitoring.rule import FollowedRule
from kbandit.policies.base import Policy
from kbandit.policies.stopping import Stopping
from kbandit.solvers.bandit import Bandit
from kbandit.solvers.one_armed import bayes
from kbandit.solvers.one_armed.mesh import OneArmed
from kbandit.solvers.one_armed.regret import Regrets
from kbandit.solvers.priors import Prior
from kbandit.study.units import Units
from tests.helpers import codes, document

QUICK = {"runs": 200, "worst_case": False, "differences": [0.0]}
RATE = {"outcome": "binary", "baseline": 0.05}
UNKNOWN = (0, [0.25, 1.0])
FOLDING = [(-0.025, 0.25, 0.6), (-0.025, 1.0, 0.1), (0.022, 1.0, 0.3)]  # a far-out mean speaks for the better arm
POINTS = [dict(zip(("difference", "variance", "weight"), row, strict=True)) for row in FOLDING]
MOST_LOOKS = 4
NUMBER = r"[-−]?\d[\d,]*\.?\d*(?:e-?\d+)?"


def described(variances, kind, guardrails=None, keys=None, **experiment):
    settings = {"batches": 5, "stable": True} | experiment
    return document(variances, {"kind": kind} | (keys or {}), QUICK, **settings) | {"guardrails": guardrails or {}}


STUDIES = {
    "minimax": described((0, 1.0), "minimax", keys={"coin": False}),
    "lower is better": described((0, 1.0), "bayes", baseline=3.0, better="lower"),
    "relative": described(
        UNKNOWN, "minimax", keys={"criterion": "relative", "coin": False}, batches=16, largest_difference=0.025
    ),
    "folding": described(UNKNOWN, "bayes", keys={"prior": POINTS}, batches=16),
    "from items": described(UNKNOWN, "bayes", keys={"prior": POINTS, "variance_from": "items"}, better="lower"),
    "late": described((0, 1.0), "bayes", delay=1, rollout_items=5000),
    "counts": described((0, None), "minimax", keys={"coin": False}, **RATE),
    "few counts": described((0, None), "bayes", outcome="binary", baseline=0.004, better="lower"),
    "given": described((0, None), "stopping", keys={"totals": [85, 185, 290, 395]}, **RATE),
    "split": described((1.0, 1.0), "split-then-commit"),
    "split rate": described((None, None), "split-then-commit", better="lower", **RATE),
    "split three": described((1.0, 0.5, 1.0), "split-then-commit"),
    "leaning": described((1.0, 1.0, 1.0), "split-then-commit", keys={"favour_leader": True}, batches=2),
    "split late": described((1.0, 1.0), "split-then-commit", delay=1, rollout_items=5000),
    "guarded": described((1.0, 1.0), "split-then-commit", {"harm": 0.01}),
    "sequential": described((1.0, 1.0), "group-sequential"),
    "test then roll": described((1.0, 1.0), "test-then-roll"),
    "equal": described((1.0, 1.0), "equal-split"),
    "bather": described((1.0, 0.5), "bather", keys={"a": 0.3, "split": True}),
    "greedy": described((1.0, 0.5, 1.0), "greedy", better="lower"),
    "ucb": described((1.0, 0.5), "ucb"),
    "ocucb": described((1.0, 0.5), "ocucb"),
    "thompson": described((1.0, 0.5), "thompson"),
    "growthbook": described((1.0, 1.0), "growthbook"),
    "whole batches": described((1.0, 1.0), "bayes"),
    "best plan": described((1.0, 1.0), "minimax", keys={"schedule": "optimal"}, batches=3),
}


@cache
def locked(name):
    study = lock(parse_study(STUDIES[name]), threads=1)
    return study, Policy.from_dict(study.plan.rule), Units.of(study)


def number(text):
    return float(text.replace("−", "-").replace(",", ""))


def numbers(cell):
    return [number(each) / (100 if "%" in cell else 1) for each in re.findall(NUMBER, cell)]


class Trial:
    """An experiment that obeys the advice. Its batches have means from close to a dozen standard errors out."""

    def __init__(self, study, policy, random, variance=None):
        self.study, self.rule, self.random = study, FollowedRule("rule", policy, ()), random
        self.units, self.log, self.batches, self.variance = Units.of(study), [], [], variance
        self.variances = np.array([study.variance_range(arm)[1] for arm in study.arms])
        self.wildness = random.choice([0.5, 1.5, 4.0])

    def looks(self):
        """The history before each batch but the first, until the rule has decided."""
        while not (history := follow_study(self.study, self.log, rule=self.rule).history).is_finished:
            decision = history.steps[-1].decision
            if self.seen:
                yield history
            if decision.is_final[0] or len(self.batches) == MOST_LOOKS:
                return
            self._run(np.rint(decision.shares[0] * decision.items[0]).astype(int))

    def _run(self, items):
        totals = items * self.units.baseline + self.wildness * self.random.normal(0, np.sqrt(items * self.variances))
        totals = np.clip(np.rint(totals), 0, items) if self.units.is_binary else totals
        if self.variance and self.batches:  # so that items and totals both show just that variance
            step = (self.variance * (1 / self.items[1] + 1 / items[1])) ** 0.5 * self.random.choice([-1, 1])
            totals[1] = items[1] * (self.means[1] + step)
        self.batches.append((items, totals))
        self.log += [
            LogEntry(batch=len(self.batches), arm=arm.name, items=count, total=total, variance=self.variance)
            for arm, count, total in zip(self.study.arms, items.tolist(), totals.tolist(), strict=True)
            if count
        ]

    @property
    def seen(self):
        return self.batches[: len(self.batches) - round(self.study.experiment.delay)]

    @property
    def items(self):
        return sum(items for items, _ in self.seen)

    @property
    def totals(self):
        return sum(totals for _, totals in self.seen)

    @property
    def means(self):
        return self.totals / np.maximum(self.items, 1)


def looks_of(name, trials, variance=None, policy=None):
    study, stored, _ = locked(name)
    random = np.random.default_rng(5)
    for _ in range(trials):
        trial = Trial(study, policy or stored, random, variance)
        for history in trial.looks():
            yield trial, len(trial.batches), history.steps[-1].decision, history.reason()


def says_stop(cell, value):
    """None if the value is within the rounding of a printed end."""
    if any(abs(value - end) < 6e-3 * min(abs(end), 0.02) for end in numbers(cell)):
        return None
    for part in cell.split(", or "):
        ends = numbers(part) or ([-np.inf, np.inf] if part == "always" else [np.inf, np.inf])
        low, high = [-np.inf] * part.endswith("less") + ends + [np.inf] * part.endswith("more")
        if low <= value <= high:
            return True
    return False


def check_stopping(name, policy):
    units, found = locked(name)[2], set()
    for title, cells in policy.boundary(units).columns.items():
        variance = next(iter(numbers(title)), None)
        for trial, done, decision, reason in looks_of(name, 8, variance, policy):
            cell, stopped = cells[done - 1], bool(decision.is_final[0])
            if title != "As a total":
                assert says_stop(cell, trial.means[1]) in (None, stopped), reason
            elif cell:
                assert (units.sign * (trial.totals[1] - number(cell)) <= 0) == stopped, reason
            if both := re.search(rf"of ({NUMBER}%?) against a boundary of ({NUMBER}%?),", reason):
                (mean,), (bound,) = map(numbers, both.groups())
                assert mean == bound or (units.sign * (mean - bound) < 0) == stopped == ("drop it" in reason)
            found.add(stopped)
    assert found == {False, True}


@pytest.mark.parametrize("name", [name for name, each in STUDIES.items() if each["arms"][0].get("known")])
def test_a_new_arm_is_dropped_just_when_the_table_says(name):
    _, policy, units = locked(name)
    assert not any(", or " in cell for cells in policy.boundary(units).columns.values() for cell in cells)
    check_stopping(name, policy)


def test_an_old_rule_that_goes_on_far_under_its_boundary_says_so(workers):
    study, policy, _ = locked("folding")
    prior = Prior.of(*np.array(FOLDING).T * [[100], [1], [1]])
    policy = Stopping.of(bayes.solve(policy.rule.problem, prior, workers, bounded=0).rule)
    check_stopping("folding", policy)
    log = [LogEntry(batch=1, arm="arm 1", items=625, total=-0.083 * 625)]
    reason = follow_study(study, log, rule=FollowedRule("old", policy, ())).history.reason()
    assert re.search(r"stops only at .* to .*, so the trial goes on", reason)
    assert says_stop(re.search("only at (.*), so", reason)[1], -0.083) is False
    assert advise(study, log).committed


@pytest.mark.parametrize("seed", range(8))
def test_any_prior_gives_one_boundary_and_the_risk_of_that_very_rule(seed, workers):
    random = np.random.default_rng(seed)
    prior = Prior.of(random.normal(0, 2.5, 5), random.choice([0.1, 0.3, 1.0], 5), random.dirichlet(np.ones(5)))
    problem = OneArmed(Bandit((0.0, 1.0), (3,) * 6, 5), 0.1, bool(seed % 2))
    found, first, free = (bayes.solve(problem, prior, workers, 1.5, bounded) for bounded in (np.inf, 1, 0))
    for look in found.rule.looks:
        means, estimates = np.linspace(-60, 60, 2001), random.uniform(0, 4, (40, 1))
        assert (np.diff(look.trimmed().goes_on(means, estimates).astype(int)) >= 0).all()
    regrets, points = Regrets(found.rule, workers, 2), zip(prior.means, prior.variances, strict=True)
    risk = prior.weights @ [regrets.at(np.array([mean]), variance)[0] for mean, variance in points]
    assert found.trial_risk == pytest.approx(risk, abs=1e-3)
    assert free.trial_risk - 3e-4 <= first.trial_risk <= found.trial_risk + 3e-4


def test_a_coin_that_spares_the_trial_is_named():
    _, policy, _ = locked("given")
    reasons = [each[3] for each in looks_of("given", 12, policy=replace(policy, stop_chance=0.05))]
    assert any(reason.endswith("with chance 5%, says: the trial goes on.") for reason in reasons)


def errors_of(trial):
    """Of each arm's mean, squared."""
    rate = trial.totals.sum() / trial.items.sum()
    return (rate * (1 - rate) if trial.units.is_binary else trial.variances) / trial.items


@pytest.mark.parametrize("name", ["split", "split rate", "split late", "guarded", "sequential", "test then roll"])
def test_two_arms_part_just_when_the_table_says(name):
    _, policy, units = locked(name)
    *margins, scores = policy.boundary(units).columns.values()
    for trial, done, decision, reason in looks_of(name, 20):
        lead = units.sign * np.diff(trial.means)[0]
        readings = [(lead / errors_of(trial).sum() ** 0.5, numbers(scores[done - 1]))]
        if not units.is_binary:  # a rate's margins are for the planned rate
            readings.append((lead, [next(iter(numbers(column[done - 1])), 0.0) for column in margins]))
        for value, ends in readings:
            upper, lower = ends if len(ends) == 2 else (ends[0], -ends[0])
            if min(abs(value - end) - 0.006 * abs(end) for end in (lower, upper)) > 0:
                assert decision.active[0].tolist() == [value < upper, value > lower], reason


@pytest.mark.parametrize("name", ["split three", "leaning"])
def test_one_of_many_arms_is_dropped_just_when_the_table_says(name):
    _, policy, units = locked(name)
    scores = policy.boundary(units).columns["Standard errors"]
    for trial, done, decision, reason in looks_of(name, 20):
        is_in, bound = trial.batches[-1][0] > 0, number(scores[done - 1])
        leader = np.where(is_in, trial.means, -np.inf).argmax()
        trailing = (trial.means[leader] - trial.means) / np.sqrt(errors_of(trial) + errors_of(trial)[leader])
        is_clear = is_in & (abs(trailing - bound) >= 0.01 * bound)
        assert (decision.active[0] == (trailing <= bound))[is_clear].all(), reason


@pytest.mark.parametrize(
    ("name", "words", "bonus"),
    [
        ("greedy", "best mean so far", lambda done: 0),
        ("ucb", "+ √(2 × variance × log(batches so far) / the arm's items)", lambda done: 2 * np.log(done)),
        ("ocucb", "+ √(3 × variance × log(2 × all items / items by that", lambda done: 3 * np.log(10 / (done + 1))),
    ],
)
def test_an_index_is_the_one_in_the_instructions(name, words, bonus):
    assert words in locked_rule(locked(name)[0]).instructions
    for trial, done, decision, reason in looks_of(name, 8):
        if trial.items.all():
            scores = trial.units.sign * trial.means + np.sqrt(bonus(done) * errors_of(trial))
            assert decision.shares[0, scores.argmax()] == 1, reason


@pytest.mark.parametrize("name", ["bather", "thompson", "growthbook", "equal"])
def test_shares_are_the_chances_in_the_instructions(name):
    random = np.random.default_rng(0)
    for trial, _, decision, reason in looks_of(name, 6):
        if not trial.items.all():
            continue
        means, errors, floor = trial.means, errors_of(trial) ** 0.5, 0.01 * (name == "growthbook")
        if floor:  # each batch's means are weighed by its size, and the sizes are equal
            means = np.mean([totals / items for items, totals in trial.batches], axis=0)
            errors = np.sqrt(sum(trial.variances / items for items, _ in trial.batches)) / len(trial.batches)
        luck = 0.3 * (2 + random.exponential(size=(20_000, 2))) if name == "bather" else random.normal(size=(20_000, 2))
        chance = 0.5 if name == "equal" else (means + errors * luck).argmax(axis=1).mean()
        assert decision.shares[0, 1] == pytest.approx(floor + (1 - 2 * floor) * chance, abs=0.015), reason


@pytest.mark.parametrize("name", ["whole batches", "best plan"])
def test_the_next_split_is_the_one_on_the_map(name):
    _, policy, units = locked(name)
    read = 0
    for trial, done, decision, reason in looks_of(name, 25):
        is_pair = name == "whole batches"
        if done not in policy.traits.mapped_batches or not (is_pair or done == 1):  # later maps are of a close race
            continue
        chart, lead = policy.decision_map(done, units), np.diff(trial.means)[0] / units.difference
        column = abs(chart.x - 100 * trial.items[1] / trial.items.sum()).argmin() if is_pair else 0
        row = abs(chart.leads - lead).argmin()
        near = chart.shares[column, max(row - 1, 0) : row + 2]
        if chart.leads[0] < lead < chart.leads[-1]:
            assert near.min() - 1e-6 <= decision.shares[0, 1] <= near.max() + 1e-6, reason
        else:
            assert decision.shares[0, 1] == (lead > 0), reason
        read += 1
    assert read > 20


@pytest.mark.parametrize(
    ("name", "is_unused"),
    [
        ("folding", True),
        ("minimax", True),
        ("ucb", True),
        ("from items", False),
        ("split", False),
        ("best plan", False),
    ],
)
def test_variances_that_the_rule_does_not_use_are_noted(name, is_unused):
    study = locked(name)[0]
    rows = [
        {"batch": 1, "arm": arm, "items": items, "total": 1.0} for arm, items in advise(study).next.items() if items
    ]
    notes = advise(study, [LogEntry(**row, variance=0.9) for row in rows]).warnings
    assert ("unused-variances" in codes(notes)) == is_unused
    assert any("variance_from" in note for note in notes) == (name == "folding")
    if is_unused:
        assert "unused-variances" not in codes(advise(study, [LogEntry(**row) for row in rows]).warnings)


@pytest.mark.parametrize(("rows", "source"), [(30, "items"), (3000, "batches")])
def test_a_plan_from_few_rows_learns_its_variance_from_the_items(rows, source, tmp_path):
    past, saved = tmp_path / "past.csv", tmp_path / "study.toml"
    outcomes = np.random.default_rng(0).normal(5, [1, 6], (rows, 2))
    past.write_text("arm,y\n" + "".join(f"a,{a}\nb,{b}\n" for a, b in outcomes))
    words = ["--arm", "arm", "--outcome", "y", "--items", "600", "--batches", "2", "--save", str(saved)]
    assert main(["plan", str(past), *words]) == 0
    assert {each.variance_from for each in load_study(saved).strategies if each.kind == "minimax"} == {source}
