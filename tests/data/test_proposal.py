"""What is proposed for rows of single users."""

import pytest

from kbandit.data.layout import Layout
from kbandit.data.proposal import propose
from kbandit.data.sources.formats import pasted_table


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("user_id,converted,pre_spend", Layout(outcome=("converted",), id="user_id")),
        ("country,spend", Layout(outcome=("spend",))),
        ("page,spend", Layout("page", ("spend",))),
        ("user_id,page", Layout("page", id="user_id")),
        ("user_id,page,spend,pre_spend", Layout("page", ("spend",), id="user_id", before="pre_spend")),
    ],
)
def test_the_columns_are_proposed(header, expected):
    def cells(user):
        values = {"user_id": user, "page": "AB"[user % 2], "country": "DF"[user % 2], "converted": user % 2}
        return ",".join(str(values.get(title, user * 1.5)) for title in header.split(","))

    assert propose(pasted_table("\n".join([header, *map(cells, range(90))]))).layout == expected
