"""Exports that a plain reader gets wrong without a word."""

import pytest

from kbandit import InputError

ITEMS = "a,1\nb,2\na,3\nb,6\n"
READ = [("a", 2, 2), ("b", 2, 4)]


def means(summary):
    return [(arm.name, arm.items, pytest.approx(arm.mean)) for arm in summary.arms]


@pytest.mark.parametrize(
    "above",
    [
        "Report,Basket size\nReport id,1234\nTime zone,UTC\n\nFields\n",
        "Columns,arm,y\n\n",
        "Spring; summer; autumn\nOne; two; three\nUp; down; left\nIn; out; on\nA; b; c\nD; e; f\n",
        "note,here\n" * 500,
    ],
    ids=["details", "the names", "another delimiter", "long"],
)
def test_the_header_is_the_row_with_the_columns_asked_for(read, above):
    assert means(read(f"{above}arm,y\n{ITEMS}", "arm", "y")) == READ


@pytest.mark.parametrize(
    "text",
    [
        '"arm" "y"\n"1" "a" 1\n"2" "b" 2\n"3" "a" 3\n"4" "b" 6\n',
        '"arm","y"\n"Ann","a",1\n"Bo","b",2\n"Cy","a",3\n"Di","b",6\n',
        "arm\ty\n1\ta\t1\n2\tb\t2\n5\ta\t3\n9\tb\t6\n",
    ],
)
def test_rows_named_by_r(read, text):
    assert means(read(text, "arm", "y")) == READ


def test_unquoted_decimal_commas_are_not_taken_for_row_names(read):
    with pytest.raises(InputError, match="row 2: has more cells"):
        read("id,arm,y\n1,a,1,5\n2,b,2,5\n", "arm", "y")


@pytest.mark.parametrize(
    "cell",
    ['"Slow, but fine.\nLiked it, mostly, yes\n"', f'"{"long, " * 40_000}\n\n"', '"too" slow', '5" by 7', ' "a, b"'],
    ids=["lines", "long", "text after the quote", "inches", "space before"],
)
def test_quotes_in_a_cell_hide_no_row(read, small_pieces, cell):
    assert means(read(f"arm,y,note\na,1,{cell}\nb,2,\na,3,{cell}\nb,6,ok\n", "arm", "y")) == READ


@pytest.mark.parametrize("last", ['13"', "ok"])
def test_a_stray_quote_is_a_character_among_tabs_and_refused_among_commas(read, last):
    text = f'arm\tnote\ty\na\t"slow\t1\nb\tok\t2\na\t{last}\t3\nb\tok\t6\n'
    assert means(read(text, "arm", "y")) == READ
    with pytest.raises(InputError, match="row 2: a quote is"):
        read(text.replace("\t", ","), "arm", "y")


COUNTS = "arm,n,hits\nA,100,5\nB,110,7\n"


@pytest.mark.parametrize(
    ("text", "arms", "named"),
    [
        (COUNTS + "C,90,1\nGesamt,300,13\nKonto,300,13\n", "ABC", "“Gesamt” and “Konto”"),
        ("arm,n,hits\n合計,300,13\nA,100,5\nB,110,7\nC,90,1\n", "ABC", "“合計”"),
        (COUNTS + "Account total,210,12\n", "AB", "“Account total”"),
        (COUNTS + "Total: Account,999,40\n", "AB", "“Total: Account”"),
        (COUNTS + "A Total,100,5\nB Total,110,7\n", "AB", "“A Total” and “B Total”"),
        (COUNTS + "--,210,12,Grand total\n", "AB", "row 4"),
        ("arm,n,hits,device\nA,100,5,phone\nA,100,5,Total\nB,110,7,phone\n", "AB", "row 3"),
        ("arm,n,hits\nA,60,1\nA,40,4\nA,100,5\nB,50,3\nB,60,4\nB,110,7\n", "AB", "row 4 and row 7"),
    ],
)
def test_totals_are_left_out_and_named(read, text, arms, named):
    summary = read(text, "arm", "hits", "n")
    assert "".join(arm.name for arm in summary.arms) == arms
    assert [(arm.items, round(arm.items * arm.mean)) for arm in summary.arms[:2]] == [(100, 5), (110, 7)]
    assert f"Left out as a total: {named}." in summary.notes[0]
    assert summary.skipped_rows == text.count("\n") - 1 - (4 if "row 7" in named else len(arms))


def test_totals_among_items_and_summaries(read):
    assert means(read(f"arm,y\n{ITEMS}Alle,12\n", "arm", "y")) == READ
    wide = read("shop,a,b\nx,1.5,2\ny,2,-1\nz,4,5\nSumme,7.5,6\n", outcome=["a", "b"])
    assert means(wide) == [("a", 3, 2.5), ("b", 3, 2)]
    rows = "arm,n,mean,sd\nA,100,10.0,2.0\nB,100,10.1,2.0\nC,200,10.4,2.0\nAll,400,10.2,"
    for sd, arms in (("2.01", 3), ("3.0", 4)):
        assert len(read(rows + sd, "arm", count="n", mean="mean", sd="sd").arms) == arms


def test_a_sum_of_two_arms_may_be_chance_so_the_user_says(read):
    text = COUNTS + "Current,210,12\n"
    with pytest.raises(InputError, match=r"may be their total.*--skip 'Current'.*--where 'arm=\*'"):
        read(text, "arm", "hits", "n")
    assert len(read(text, "arm", "hits", "n", skip="current").arms) == 2
    assert len(read(text, "arm", "hits", "n", where={"arm": "*"}).arms) == 3
    assert read(text, "arm", "hits", "n", control="Current").arms[0].items == 210


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("arm,n,hits\nA,300,0\nB,100,0\nC,100,0\nD,100,0\n", ("arm", "hits", "n")),
        ("arm,n,hits\nTotal Care,100,5\nTotally new,100,5\nSum up,90,4\n", ("arm", "hits", "n")),
        ("arm,n,hits,device\nA,100,5,Total\nB,110,7,Total\n", ("arm", "hits", "n")),
        ("arm,y\na,1\na,2\na,3\nb,2\nb,4\nb,6\n", ("arm", "y")),
        ("arm,y\na,1\na,2\nb,1\nb,0\nc,1\nc,0\nd,0\nd,1\n", ("arm", "y")),
    ],
)
def test_what_is_no_total_stays(read, text, columns):
    assert [note for note in read(text, *columns).notes if note.code != "all-zero"] == []


@pytest.mark.parametrize("between", ["", "Before\n", "\n# Before, that is\n", "\nPeriod,1 to 14 May,UTC\nBefore\n"])
def test_a_second_table_is_not_added_unasked(read, between):
    text = f"{COUNTS}{between}arm,n,hits\nA,50,1\nB,60,2\n"
    with pytest.raises(InputError, match=r"a second table begins.*--table all"):
        read(text, "arm", "hits", "n")
    for table, items in ((1, [100, 110]), (2, [50, 60]), ("all", [150, 170])):
        assert [arm.items for arm in read(text, "arm", "hits", "n", table=table).arms] == items
    with pytest.raises(InputError, match="has no table 3"):
        read(text, "arm", "hits", "n", table=3)


@pytest.mark.parametrize("rows", ["a,1\nb,2\narm,y\na,3\nb,6\n", "a,1\na,3\n\nSecond arm\narm,y\nb,2\nb,6\n"])
def test_a_page_break_or_a_block_for_each_arm_is_one_table(read, rows):
    summary = read(f"arm,y\n{rows}", "arm", "y")
    assert (means(summary), summary.notes) == (READ, ())


def test_a_second_table_of_other_arms_is_named(read):
    assert "second table begins in row 5" in read(f"{COUNTS}\narm,n,hits\nC,50,1\n", "arm", "hits", "n").notes[0]


def test_rows_numbered_with_a_hash_are_no_comments(read):
    with pytest.raises(InputError, match="row 3: in column 'y', 'oops'"):
        read("order,arm,y\n# 1,a,5\n# 2,a,oops\n", "arm", "y")


def test_a_remark_under_the_table_is_no_arm(read):
    assert means(read(f"arm,y\n{ITEMS}\nConfidential\n", "arm", "y")) == READ


@pytest.mark.parametrize(
    "text", ["arm\ty\na\t259\na\t1.700\n", "arm\ty\na\t259\na\t1.734\n", "arm,y\na,259\na,1.700\n"]
)
def test_dots_that_may_group_thousands_are_asked_about(read, text):
    with pytest.raises(InputError, match="--decimal"):
        read(text, "arm", "y")
    assert read(text, "arm", "y", decimal=",").arms[0].mean > 900


def test_three_decimals_throughout_are_read_as_decimals(read):
    assert read("arm,y\na,1.250\na,2.750\n", "arm", "y").notes == ()
    tabbed = read("arm\ty\na\t1.250\na\t2.750\n", "arm", "y")
    assert tabbed.arms[0].mean == 2
    assert "--decimal" in tabbed.notes[0]


def test_a_decimal_mark_is_found_far_down(read):
    assert read("arm;y\n" + "a;1\n" * 2999 + "a;1,5\n", "arm", "y").arms[0].mean == pytest.approx(3000.5 / 3000)


@pytest.mark.parametrize(
    ("row", "successes"),
    [("a,20400,12.375", 12.375), ("a;20400;12,375", 12.375), ("a;20.400;12.375", 12375), ('a,20400,"12,375"', 12375)],
)
def test_successes_may_have_decimals(read, row, successes):
    summary = read(f"{row[1].join(['arm', 'n', 'hits'])}\n{row}\n", "arm", "hits", "n")
    assert means(summary) == [("a", 20400, successes / 20400)]
    assert summary.is_binary


def test_rates_are_not_taken_for_shared_successes(read):
    with pytest.raises(InputError, match="look like rates"):
        read("arm,n,hits\na,1000,3.1%\nb,1000,2.9%\n", "arm", "hits", "n")


@pytest.mark.parametrize("far", [["-999"] * 3, ["52417"], ["998", "999"], ["-99.0"] * 9])
def test_values_that_make_most_of_the_variance_are_named_and_can_be_skipped(read, far):
    text = "arm,y\n" + "".join(f"a,{value}\n" for value in [*range(20, 60), *far])
    assert f"{float(far[0]):g}" in read(text, "arm", "y").notes[0]
    skipped = read(text, "arm", "y", skip=[f"{float(value):g}" for value in far])
    assert (means(skipped), skipped.skipped_rows) == ([("a", 40, 39.5)], len(far))


@pytest.mark.parametrize("values", [[0] * 99 + [9.99], [0] * 90 + list(range(20, 30)), range(100)])
def test_ordinary_outcomes_have_no_outliers(read, values):
    assert read("arm,y\n" + "".join(f"a,{value}\n" for value in values), "arm", "y").notes == ()


@pytest.mark.parametrize(
    ("name", "encoding"), [("Новая кнопка", "cp1251"), ("表示ボタン", "shift_jis"), ("Łódź", "cp1250")]
)
def test_legacy_text_points_to_the_encoding(read, name, encoding):
    text = f"arm,y\n{name},1\n"
    assert "--encoding" in read(text, "arm", "y", saved_as=encoding).notes[0]
    stated = read(text, "arm", "y", saved_as=encoding, encoding=encoding)
    assert (stated.arms[0].name, stated.notes) == (name, ())
    with pytest.raises(InputError, match="--encoding"):
        read(f"{name},y\na,1\n", name, "y", saved_as=encoding)


@pytest.mark.parametrize(("encoding", "message"), [("utf-8", "is not utf-8 text"), ("hex", "is not an encoding")])
def test_a_wrong_encoding_is_refused(read, encoding, message):
    with pytest.raises(InputError, match=message):
        read("arm,y\nKöln,1\n", "arm", "y", saved_as="cp1252", encoding=encoding)


@pytest.mark.parametrize(
    ("title", "option", "message"),
    [
        ("sd", "variance", "give it as --sd"),
        ("Std. Dev", "variance", "--sd"),
        ("variance", "sd", "give it as --variance"),
        ("SE", "sd", "standard error"),
    ],
)
def test_a_spread_given_as_another_is_questioned(read, title, option, message):
    with pytest.raises(InputError, match=message):
        read(f"arm,n,mean,{title}\na,10,5,2\n", "arm", count="n", mean="mean", **{option: title})
