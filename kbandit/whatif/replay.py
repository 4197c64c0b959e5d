"""Strategies run on real outcomes, drawn at random from a file, beside what the model predicts."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from ..arrays import Counts, Floats
from ..data.summary import ArmSummary, Summary
from ..errors import InputError
from ..evaluation.context import Evaluation
from ..evaluation.figures import Measured
from ..evaluation.simulated import default_runs
from ..generators import finish
from ..notes import Note
from ..policies.base import Policy
from ..policies.playing import Sampler, play_to_end
from ..solvers.bandit import gaps_to_best
from ..strategies import strategies_of
from ..study.model import Study
from ..study.units import Units
from ..words import fold, listed
from ..workers import Workers

_DRAWS, _FEWEST_RUNS, _MOST_RUNS, _RUNS_PER_TASK = 4e7, 500, 20_000, 500


@dataclass(frozen=True)
class Replayed:
    """One strategy's mean loss on real outcomes.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> summary = kbandit.summarize(SAMPLES / "days.csv", arm="page", outcome="orders", count="visitors")
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> (found,) = kbandit.replay(study, summary)
    >>> abs(found.replayed.value - found.predicted.value) < 0.05 * found.predicted.value
    True
    """

    name: str
    runs: int
    replayed: Measured
    predicted: Measured
    """The mean loss by the study's model, at the file's means."""


def replay(study: Study, summary: Summary, threads: int | None = None) -> tuple[Replayed, ...]:
    """Each strategy's loss when every item's outcome is drawn, with replacement, from its arm's rows in the file.

    >>> import kbandit
    >>> from kbandit.resources import SAMPLES
    >>> summary = kbandit.summarize(SAMPLES / "days.csv", arm="page", outcome="orders", count="visitors")
    >>> study = kbandit.load_study(SAMPLES / "shop.toml")
    >>> [(each.name, round(each.replayed.value, -1)) for each in kbandit.replay(study, summary)]
    [('Split, then commit', 120.0)]
    """
    with Workers(threads) as workers:
        return finish(replay_live(study, summary, workers))


def replay_live(
    study: Study, summary: Summary, workers: Workers, policies: list[tuple[str, Policy]] | None = None
) -> Generator[tuple[Replayed, ...], None, tuple[Replayed, ...]]:
    """`replay`, yielding the strategies that are done so far. Named `policies` spare making the plans again."""
    evaluation, arms = Evaluation(study, workers), _matched_arms(study, summary)
    units, seed = evaluation.units, study.analysis.seed
    means = units.standard_means(np.array([arm.mean for arm in arms]))
    made = (
        (study.plan.name, Policy.from_dict(study.plan.rule))
        if study.plan and study.is_locked_to(strategy)
        else (strategy.title(evaluation.study), strategy.design(evaluation).policy)
        for strategy in strategies_of(study)
    )
    found: tuple[Replayed, ...] = ()
    for name, policy in policies or made:
        draws = len(policy.bandit.sizes) * sum(len(arm.outcomes[0]) + 4 for arm in arms if arm.outcomes)
        tasks = int(np.clip(_DRAWS / draws, _FEWEST_RUNS, _MOST_RUNS)) // _RUNS_PER_TASK

        def losses(task: int, policy: Policy = policy) -> Floats:
            random = np.random.default_rng([seed, 6, task])
            if study.experiment.is_binary:  # drawing 0s and 1s from a file is the binomial at its rates
                end = policy.ending_at(means, _RUNS_PER_TASK, random, workers.flag)
            else:
                end = play_to_end(policy, _resampler(arms, units, random), _RUNS_PER_TASK, random, workers.check)
            return end.given @ gaps_to_best(means) * units.scale

        real = np.concatenate(list(workers.map(losses, range(tasks))))
        simulation = policy.simulation(means[None])
        model = simulation.estimate(min(default_runs(evaluation, simulation) * 4, 200_000), seed, workers)
        predicted = Measured(float(model.regret[0] * units.scale), float(model.error[0] * units.scale))
        yield (found := (*found, Replayed(name, len(real), Measured.of(real), predicted)))
    return found


def replay_notes(summary: Summary) -> tuple[str, ...]:
    clustered = Note(
        "clustered-replay",
        "The file's rows vary more than independent items would, but a replay draws single items. A study that allows "
        "for the rows' variance will therefore predict a larger loss than is replayed.",
    )
    return (*summary.warnings, clustered) if summary.is_clustered else summary.warnings


def _matched_arms(study: Study, summary: Summary) -> list[ArmSummary]:
    by_name = {fold(arm.name): arm for arm in summary.arms if arm.items}
    if missing := [repr(arm.name) for arm in study.arms if fold(arm.name) not in by_name]:
        found = listed([repr(arm.name) for arm in by_name.values()])
        raise InputError(f"has no outcomes for {listed(missing)}; its arms are {found}", source=summary.source)
    arms = [by_name[fold(arm.name)] for arm in study.arms]
    if not all(arm.outcomes for arm in arms):
        raise InputError("holds only summaries, but a replay needs single outcomes or counts", source=summary.source)
    if study.experiment.is_binary and not summary.is_binary:
        raise InputError("has outcomes other than 0 and 1, but the study's outcome is binary", source=summary.source)
    return arms


def _resampler(arms: list[ArmSummary], units: Units, random: np.random.Generator) -> Sampler:
    """Draws how many of a batch's items take each value, so neither the batch's size nor the file's order matters."""
    laws = [
        (units.standard_means(arm.outcomes[0], place), arm.outcomes[1])
        for place, arm in enumerate(arms)
        if arm.outcomes
    ]

    def sample(counts: Counts, level: Floats) -> tuple[Floats, Floats]:
        means, squares = np.zeros((2, *counts.shape))
        for arm, (values, chances) in enumerate(laws):
            drawn = random.multinomial(counts[:, arm], chances)
            means[:, arm] = drawn @ values / np.maximum(counts[:, arm], 1)
            squares[:, arm] = (drawn * (values - means[:, arm, None]) ** 2).sum(axis=1)
        return means + level, squares * units.difference**2 / units.variance

    return sample
