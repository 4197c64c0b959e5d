"""The report on an experiment that has run: the verdict on one page, and then all that it rests on."""

from collections import defaultdict
from dataclasses import replace
from itertools import filterfalse, islice

from ...monitoring.advice import advice_of
from ...monitoring.following import Following
from ...monitoring.history import History
from ...monitoring.verdict import Verdict
from ...notes import Note
from ...study.log import LogEntry
from ...study.units import Units
from ...words import counted, day_text, figure, fold, listed, split_text
from ..charts.chart import Chart
from ..charts.dated_lead import dated_lead_chart
from ..charts.paths import path_chart
from ..charts.periods import period_chart
from ..tables.metrics import metrics_table, metrics_text
from ..tables.text_table import TextTable
from ..text.advice import next_batch_text, source_text
from ..text.amendments import amendments_table, left_out_rows
from ..text.holds import answer_text, without_commands
from ..verdicts import (
    assumptions_text,
    gap_reasons,
    holdback_text,
    lifts_table,
    plain_lead_text,
    result_table,
    runner_up_text,
    short,
    verdict_headlines,
    worth_text,
)
from .parts import Part, narrowed
from .plan import hypothesis_text

_SUMMARY_DEPARTURES, _SUMMARY_AMENDMENTS, _MOST_PERIOD_CHARTS = 4, 5, 6
_METHODS = {
    "stage-wise": "A stage-wise interval orders all possible results by the look that ended the test and then by the "
    "lead, so it allows for the stopping rule. Later outcomes are left out of it.",
    "simulated": "A simulated interval plays the plan many times to see which true lifts could give a result like "
    "this, so it allows for the changing sizes and splits.",
    "joint": "With several challengers, the plan is played many times at the true lifts that suit it least. Every "
    "interval reaches as many standard errors as it then takes for all to hold together.",
    "dunnett": "Dunnett's intervals allow for several challengers' being compared with one first arm.",
    "always-valid": "An always-valid interval holds whenever and however the test is stopped, and is wider for it.",
}


def verdict_summary(verdict: Verdict, following: Following) -> tuple[Part, ...]:
    """Who won, by how much, and whether the plan was followed."""
    history, departures = verdict.history, following.departures
    assumed = assumptions_text(verdict) * (not verdict.metrics)
    reading = " ".join(filter(None, [plain_lead_text(verdict), assumed, worth_text(verdict)]))
    said = filter(
        None,
        [
            hypothesis_text(history.study),
            history.study.notes,
            *gap_reasons(verdict),
            runner_up_text(verdict),
            holdback_text(verdict),
        ],
    )
    advice, hidden = advice_of(following), len(departures) - _SUMMARY_DEPARTURES
    now = "" if advice.finished else f" {next_batch_text(advice)}"
    more = (f"The full report lists {hidden:,} more.",) * (hidden > 0)
    why = "" if verdict.holds else f" {advice.reason}"  # the answer gives a hold
    cautions = (*departures[:_SUMMARY_DEPARTURES], *more, *filterfalse(_is_hint, following.reading), *following.remarks)
    return (
        Part(
            "The verdict",
            answer_text(verdict),
            figures=tuple(verdict_headlines(verdict)),
            paragraphs=tuple(said),
            tables=(metrics_table(verdict) if verdict.metrics else result_table(verdict, is_brief=True),),
            footnote=f"{reading} {metrics_text(verdict) * bool(verdict.metrics)}".strip(),
        ),
        Part("How it went", paragraphs=(f"{_extent(history)}{why}{now}", *filter(None, [_source(following)]))),
        Part(
            "Was the plan followed?",
            paragraphs=(_followed_text(verdict, bool(departures)),),
            cautions=tuple(map(without_commands, cautions)),
        ),
        *_amendments_summary(verdict),
    )


def _is_hint(warning: str) -> bool:
    """Whether it tells the analyst of another way to read the file, which is of no use to whoever signs."""
    return isinstance(warning, Note) and warning.field is not None


def _amendments_summary(verdict: Verdict) -> tuple[Part, ...]:
    if not (count := len(verdict.amendments)):
        return ()
    more = (f"These are the last {_SUMMARY_AMENDMENTS} of {count}. The full report lists them all.",)
    table = amendments_table(verdict.amendments[-_SUMMARY_AMENDMENTS:])
    return (Part("Amendments", paragraphs=more * (count > _SUMMARY_AMENDMENTS), tables=(table,)),)


def verdict_details(verdict: Verdict, following: Following) -> tuple[Part, ...]:
    """What the summary had no room for, each decision, the lift by period, and the log."""
    history, departures = verdict.history, tuple(map(without_commands, following.departures))
    methods = [
        _METHODS[method] for method in dict.fromkeys(lift.method for lift in verdict.lifts) if method in _METHODS
    ]
    together = assumptions_text(verdict) * bool(verdict.metrics)  # otherwise the summary has it
    others = "Each other metric's interval holds 19 times in 20 by itself, at every look at once." * bool(
        verdict.metrics
    )
    units = history.units
    about = f"Each cell gives the {'events out of' if units.is_binary else 'total and'} the {units.item.many}."
    parts = (
        Part("Departures from the plan", cautions=departures) if len(departures) > _SUMMARY_DEPARTURES else None,
        Part("All the amendments", tables=(amendments_table(verdict.amendments),))
        if len(verdict.amendments) > _SUMMARY_AMENDMENTS
        else None,
        Part("The metric that decides", tables=(result_table(verdict, is_brief=True),)) if verdict.metrics else None,
        Part(
            "The plan's decisions",
            charts=(_course_chart(history),),
            tables=(_decisions_table(history),),
        ),
        _periods_part(history),
        Part(
            "How the intervals are made",
            paragraphs=(" ".join(filter(None, [*methods, together, others])),),
            tables=(lifts_table(verdict, has_plain=False),),
        )
        if methods
        else None,
        Part(
            "The log",
            paragraphs=(about,),
            cautions=tuple(filter(_is_hint, following.reading)),
            tables=narrowed(_log_table(history)),
        ),
    )
    return tuple(filter(None, parts))


def _periods_part(history: History) -> Part | None:
    arms = sorted(range(1, len(history.study.arms)), key=lambda arm: arm != history.winner)
    charts = tuple(islice(filter(None, (period_chart(history, arm) for arm in arms)), _MOST_PERIOD_CHARTS))
    about = f"Each period's own lift over {history.units.arms[0]}. A steady lift scatters about one level."
    return Part("The lift over time", paragraphs=(about,), charts=charts) if charts else None


def _extent(history: History) -> str:
    log, arms = history.study.log, history.units.arms
    count = len({entry.date if history.dates else entry.batch for entry in log})
    periods = counted(count, "day") if history.dates else counted(count, "batch", "batches")
    items = history.units.item.counted(sum(entry.items for entry in log))
    return f"The log has {items} on {listed(arms, 5)}, in {periods}."


def _source(following: Following) -> str:
    export = following.history.study.export
    if following.files or not (export and export.file and export.read_on):
        return source_text(following.files)
    names = listed([export.file] if isinstance(export.file, str) else export.file, 4)
    return f"Results as read from {names} on {day_text(export.read_on, with_year=True)}, and saved in the study."


def _followed_text(verdict: Verdict, has_departures: bool) -> str:
    plan = f"{'the locked plan' if verdict.locked else 'the rule'}, “{verdict.rule}”"
    said = []
    if late := sum(each.after_results for each in verdict.amendments):
        times = {1: "once", 2: "twice"}.get(late, f"{late} times")
        said.append(f"Not as it was first made: it was amended {times} after results had been seen.")
    if verdict.holds:
        said.append("A decision is held." if late else "That cannot be said while a decision is held.")
    if has_departures:
        return " ".join([*(said or ["Not all went as planned."]), f"The log departs from {plan}:"])
    if said:
        return " ".join([*said, f"Otherwise the log shows no departure from {plan}."])
    return f"Yes{', as amended before any results' * bool(verdict.amendments)}. The log shows no departure from {plan}."


def _course_chart(history: History) -> Chart:
    chart = dated_lead_chart(history) if history.dates else path_chart(history, len(history.steps) - 1)
    if any(line.name for line in chart.lines):
        return chart
    # A line for each arm, which in the window is named by the chart beside it.
    return replace(chart, lines=tuple(replace(line, name=history.study.arms[line.colour].name) for line in chart.lines))


def _decisions_table(history: History) -> TextTable:
    rows = []
    last_amended = max((index for index, look in enumerate(history.looks) if look.resumes is not None), default=0)
    for index, (step, look) in enumerate(zip(history.steps, history.looks, strict=True)):
        if step.decision is None:
            break
        when = history.dates.timetable.text(look.time) if history.dates else str(look.time)
        when += ", amended" * (look.resumes is not None)
        holds = history.holds if step is history.steps[-1] else ()
        why = " ".join(without_commands(hold.note) for hold in holds) or history.reason(index)
        rows.append((when, split_text(step.decision.shares[0].tolist()), why))
        if step.decision.is_final[0] and index >= last_amended:
            break
    return TextTable(("From" if history.dates else "Batch", "Split advised (%)", "Why"), tuple(rows), (0, 1, 2))


def _log_table(history: History) -> TextTable:
    """A row for each day or batch, and a column for each arm as the log spells it."""
    cells: dict[tuple[int, str, int], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for entry in history.study.log:
        cells[entry.batch or 0, entry.date or "", entry.part or 0][entry.arm].append(_entry_text(entry, history.units))
    places = {fold(arm.name): place for place, arm in enumerate(history.study.arms)}
    arms = sorted({entry.arm for entry in history.study.log}, key=lambda arm: (places.get(fold(arm), len(places)), arm))
    title = "Day" if history.dates else "Batch"
    left_out = {(batch or 0, date or "") for batch, date in left_out_rows(history.study)}

    def when(batch: int, date: str, part: int) -> str:
        text = date if history.dates else ", ".join(filter(None, [str(batch), f"part {part}" * bool(part), date]))
        return text + " (left out)" * ((batch, date) in left_out)

    rows = tuple((when(*key), *("; ".join(cells[key][arm]) for arm in arms)) for key in sorted(cells))
    return TextTable((title, *arms), rows, (0,))


def _entry_text(entry: LogEntry, units: Units) -> str:
    if entry.total is None:
        return f"{entry.items:,} awaited"
    spread = f", variance {short(entry.variance, 4)}" if entry.variance is not None and not units.is_binary else ""
    return f"{figure(entry.total, 7)} {'of' if units.is_binary else 'from'} {entry.items:,}{spread}"
