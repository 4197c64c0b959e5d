import statistics

import numpy as np
import openpyxl
import pytest

from kbandit import InputError, plan, summarize
from kbandit.data.proposal import propose
from kbandit.data.sources.formats import read_table
from tests.helpers import real_file

CLEAN = "arm,spend\nKöln,0.435\nnew,1250.5\nKöln,2\nnew,-3\n"


def summary_of(tmp_path, text, encoding="utf-8", columns=("arm", "spend"), **options):
    (tmp_path / "data.csv").write_bytes(text.encode(encoding))
    return summarize(tmp_path / "data.csv", *columns, **options)


def figures(summary):
    return [(arm.name, arm.items, pytest.approx(arm.mean), pytest.approx(arm.variance)) for arm in summary.arms]


EXPECTED = [("Köln", 2, 1.2175, statistics.variance([0.435, 2])), ("new", 2, 623.75, statistics.variance([1250.5, -3]))]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Spring test\nExported on Monday,\n\n" + CLEAN + ",\n\n",
        "arm;spend\nKöln;0,435\nnew;1.250,5\nKöln;2\nnew;-3\n",
        ' ARM , Spend \nKöln, 43.5%\n new ,"$1,250.50"\nKÖLN,2\narm,spend\nNew,−3\n',
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    summary = summary_of(tmp_path, text)
    assert (figures(summary), summary.skipped_rows) == (EXPECTED, 0)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    assert figures(summary_of(tmp_path, CLEAN, encoding)) == EXPECTED


def test_an_encoding_that_shows_only_far_down(tmp_path):
    assert summary_of(tmp_path, "arm,spend\n" + "a,1\n" * 50_000 + "é,1\n", "cp1252").arms[1].name == "é"


def test_spreadsheet_with_a_cover_sheet_and_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Results")
    for row in (["Spring test"], [], ["arm", "spend"], ["Köln", 0.435], ["new", 1250.5], ["Köln", "2"], ["new", -3]):
        sheet.append(row)
    book.save(tmp_path / "data.xlsx")
    assert figures(summarize(tmp_path / "data.xlsx", "arm", "spend")) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("arm,spend\n", "has no row with 'arm' and 'spend'"),
        ("group,spend\na,1\n", "has no column 'arm'; its columns are 'group' and 'spend'"),
        ("arm,spend,spend\na,1,2\n", "has 2 columns called 'spend'"),
        ("arm,spend\na,1\na,oops\n", "row 3: in column 'spend', 'oops' is not a number"),
        ('arm,spend\na,1\nb,2\na,3\nb,4\n"a,5\nb,6\n', "row 6: a quote is never closed"),
        ("arm,spend\na,1\na,inf\n", "row 3"),
        ("arm,spend\na,1.5\na,1.7e308\na,1.701e308\n", "row 3: in column 'spend', 1.7e+308 is too large"),
        ("arm,spend\na,1\nb,2\na,3\nb,1,250\n", "row 5: has more cells"),
        ("arm;spend\na;1.234\nb;5\n", "'1.234' could have a decimal mark or a thousands separator"),
        ("arm;spend\na;1,5\nb;2.5\n", "row 3: in column 'spend', '2.5' does not use the decimal mark ','"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=r"data\.csv") as caught:
        summary_of(tmp_path, text)
    assert message in str(caught.value)


def test_the_decimal_option_settles_an_ambiguous_file(tmp_path):
    assert summary_of(tmp_path, "arm;spend\na;1.234\nb;5\n", decimal=",").arms[0].mean == 1234


def test_more_successes_than_items_is_refused(tmp_path):
    with pytest.raises(InputError, match="row 2: 7 successes among 5 items"):
        summary_of(tmp_path, "arm,hits,n\na,7,5\n", columns=("arm", "hits", "n"))


def test_constant_leading_digits_keep_their_variance(tmp_path):
    rows = "".join(f"a,{10**9 + step / 4}\n" for step in range(5))
    assert summary_of(tmp_path, "arm,spend\n" + rows).arms[0].variance == pytest.approx(0.15625, rel=1e-12)


def test_thin_arms_have_not_enough_data(tmp_path):
    summary = summary_of(tmp_path, "arm,spend\na,yes\na,no\nb,1\nc,NA\n")
    assert (summary.is_binary, summary.skipped_rows) == (True, 1)
    assert [(arm.mean, arm.variance) for arm in summary.arms] == [(0.5, 0.5), (1, None), (None, None)]
    with pytest.raises(InputError, match="not enough data for 'b' and 'c'"):
        plan(summary, 1000, 10)


def test_an_arm_that_never_varied_is_not_shut_out(tmp_path):
    planned = plan(summary_of(tmp_path, "arm,spend\na,0\na,0\nb,0\nb,4\n"), 1000, 10)
    assert planned.study.arms[0].variance == pytest.approx(np.divide(planned.study.arms[1].variance, 2), rel=1e-3)
    assert "never varied in 'a'" in planned.notes[-1]


@pytest.mark.parametrize(
    ("name", "columns", "skipped", "last_arm"),
    [
        ("rondeau.csv", ("treattype", "donation", None), 6, ("3", 747, 1.26506024096, 43.2701314642)),
        ("RockTheVote.csv", ("treated", "r", "n"), 0, ("1", 11233, 0.548740318704, 0.247646427663)),
        (
            "upworthy_question.csv",
            ("question", "clicks", "impressions"),
            0,
            ("yes", 30549012, 0.0109693891246, 0.010849061982),
        ),
    ],
)
def test_real_files(name, columns, skipped, last_arm):
    summary, proposal = summarize(real_file(name), *columns), propose(read_table(real_file(name)))
    assert tuple(vars(summary.arms[-1]).values())[:4] == (
        *last_arm[:2],
        *(pytest.approx(x, rel=1e-10) for x in last_arm[2:]),
    )
    assert summary.skipped_rows == skipped
    assert (proposal.layout.arm, *proposal.layout.outcome, *(proposal.layout.count or [None])) == columns


@pytest.mark.parametrize(("delimiter", "mark"), [(",", "."), (";", ",")])
def test_a_file_of_many_blocks_gives_numpys_figures(tmp_path, delimiter, mark):
    random = np.random.default_rng(3)
    arms, values = random.integers(3, size=50_000), 1e6 + random.exponential(20, 50_000)
    cells = [repr(value).replace(".", mark) for value in values.tolist()]
    # One block is not all bare numbers, and another has a gap.
    cells[25_000], cells[25_001], cells[45_000] = f"${cells[25_000]}", "NA", ""
    values[[25_001, 45_000]] = np.nan
    rows = "".join(f"{arm}{delimiter}{cell}\n" for arm, cell in zip(arms, cells, strict=True))
    summary = summary_of(tmp_path, f"arm{delimiter}spend\n{rows}")
    assert summary.skipped_rows == 2
    for arm in summary.arms:
        own = values[(arms == int(arm.name)) & ~np.isnan(values)]
        assert (arm.items, arm.mean, arm.variance) == pytest.approx((len(own), own.mean(), own.var(ddof=1)), rel=1e-11)
        assert arm.outcomes[0] @ arm.outcomes[1] == pytest.approx(arm.mean, rel=1e-12)
