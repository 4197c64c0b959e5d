import tracemalloc

import pytest

from kbandit import InputError, finish, plan, summarize
from kbandit.data.proposal import propose
from kbandit.data.sources import formats, text
from kbandit.data.summarizing import summarize_tables
from tests.helpers import real_file

FIGURES = [("a", 3, 3, 7), ("b", 2, 3, 2)]


def proposed(pasted):
    cells = formats.pasted_table(pasted)
    return finish(summarize_tables([cells], propose(cells).layout))


def figures(summary):
    return [
        (arm.name, arm.items, pytest.approx(arm.mean, rel=1e-10), pytest.approx(arm.variance, rel=1e-10))
        for arm in summary.arms
    ]


@pytest.mark.parametrize(
    "pasted",
    [
        "group\tspend\na\t1\nb\t2\na\t2\na\t6\nb\t4\n",
        "rownames,a,b\n1,1,2\n2,2,4\n3,6,\n",
        "a;b\n1;2\n2;4\n6;\nTotal;\n",
        "shop,a,b\nx,1,2\ny,2,4\nz,6,\n",
        "arm,n,mean,variance\na,2,1.5,0.5\nb,2,3,2\na,1,6,0\n",
        "time,count_a,count_b,mean_a,mean_b,variance_a,variance_b\n1,2,1,1.5,2,0.5,0\n2,3,2,3,3,7,2\n",
    ],
    ids=["items", "a column for each arm", "with a total", "named rows", "summaries", "cumulative"],
)
def test_every_layout_is_recognised_and_gives_the_same_figures(pasted):
    assert figures(proposed(pasted)) == FIGURES


def test_a_row_for_each_arm_is_proposed_as_counts_whatever_the_titles():
    summary = proposed("Campaign,Clicks,Orders\nold,400,10\nnew,500,20\nTotal: Account,999,33\n")
    assert [(arm.items, arm.mean) for arm in summary.arms] == [(400, 0.025), (500, 0.04)]


def test_checkpoints_are_ordered_by_time_and_impossible_steps_are_named(tmp_path):
    rows = "day,arm,users,orders\n2024-01-10,a,130,60\n2024-01-02,a,100,10\n2024-01-09,a,120,7\n2024-01-02,b,90,9\n"
    (tmp_path / "t.csv").write_text(rows)
    summary = summarize(tmp_path / "t.csv", "arm", "orders", "users", cumulative="day")
    assert [(arm.items, arm.mean) for arm in summary.arms] == [(130, 60 / 130), (90, 0.1)]
    assert "2024-01-09 (row 4: it loses 3 successes)" in summary.notes[0]


@pytest.mark.parametrize(
    ("early", "late"),
    [
        ("31.12.2026", "11.01.2027"),
        ("11.01.2027", "12.01.2027"),
        ("31 Dec 2026", "2027/1/2"),
        ("1/13/27 11:30 AM", "1/13/27 1:05 PM"),
        ("9", "10.5"),
    ],
)
def test_a_checkpoint_is_dated_as_an_export_is(tmp_path, early, late):
    (tmp_path / "t.csv").write_text(f"day,arm,users,orders\n{late},a,130,60\n{early},a,140,1\n")
    assert summarize(tmp_path / "t.csv", "arm", "orders", "users", cumulative="day").arms[0].items == 130


def test_checkpoints_whose_order_is_in_doubt_are_refused(tmp_path):
    (tmp_path / "t.csv").write_text("day,arm,users,orders\n01/02/2027,a,9,1\n02/01/2027,a,130,60\n")
    with pytest.raises(InputError, match="could be 1 Feb 2027 or 2 Jan 2027"):
        summarize(tmp_path / "t.csv", "arm", "orders", "users", cumulative="day")


def test_two_trials_are_not_pooled_by_accident(tmp_path):
    (tmp_path / "t.csv").write_text("Trial,arm,n,hits\nx,a,100,5\nx,b,100,9\ny,a,50,20\ny,b,50,2\n")
    with pytest.raises(InputError, match="mix different values of 'Trial'"):
        plan(summarize(tmp_path / "t.csv", "arm", "hits", "n"), 1000, 5)
    for value, items in (("X", 100), ("*", 150)):
        summary = summarize(tmp_path / "t.csv", "arm", "hits", "n", where={"trial": value})
        assert (summary.arms[0].items, summary.mixture) == (items, None)


def test_clustered_counts_raise_the_planned_variance(tmp_path):
    (tmp_path / "t.csv").write_text(
        "arm,n,hits\n" + "".join(f"{arm},100,{hits}\n" for arm in "ab" for hits in (10, 50) * 5)
    )
    summary = summarize(tmp_path / "t.csv", "arm", "hits", "n")
    assert summary.dispersion == pytest.approx(20 * 400 / 21 / 18)
    assert plan(summary, 1000, 5).study.largest_variance == pytest.approx(summary.dispersion * 0.21, rel=2e-3)
    assert plan(summary, 1000, 5, independent=True).study.largest_variance == pytest.approx(0.21)


def test_a_file_is_never_held_in_memory(tmp_path):
    (tmp_path / "t.csv").write_text("arm,y\n" + "control,1\nchallenger,0\n" * 500_000)
    summarize(tmp_path / "t.csv", "arm", "y")  # so that the imports are done
    tracemalloc.start()
    try:
        assert summarize(tmp_path / "t.csv", "arm", "y").arms[1].items == 500_000
        assert tracemalloc.get_traced_memory()[1] < (tmp_path / "t.csv").stat().st_size / 3
    finally:
        tracemalloc.stop()


def test_a_file_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MOST_BYTES", 10**6)
    (tmp_path / "t.csv").write_bytes(b"x" * (10**6 + 1))
    with pytest.raises(InputError, match="larger than the limit of 1 MB"):
        summarize(tmp_path / "t.csv", "arm", "y")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "PolioTrials.csv",
            [
                ("Vaccinated", 200745, 0.000164387655981, 0.000164361451437),
                ("Placebo", 201229, 0.00057148820498, 0.000571164444592),
            ],
        ),
        ("shoes.csv", [("A", 10, 10.63, 6.009), ("B", 10, 11.04, 6.34266666667)]),
        ("obd_bts_men.csv", [("13", 2026, 0.00789733464956, 0.00783883587437), ("1", 116, 0, 0)]),
    ],
)
def test_real_files_load_as_proposed(name, expected):
    found = figures(proposed(real_file(name).read_text()))
    assert all(arm in found for arm in expected)


def test_the_real_cumulative_file_may_gain_more_successes_than_users():
    summary = proposed(real_file("asos_digital_experiments_dataset.csv").read_text())
    assert summary.is_binary
    assert [arm.name for arm in summary.arms] == ["c", "t"]
    assert summary.notes == ()
