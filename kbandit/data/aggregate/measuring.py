"""Each metric's moments, from rows or units in the engine."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from ...arrays import Floats
from ...moments import Moments
from ..parse.row_kinds import ITEM, RowKind
from ..parse.terms import Terms
from ..sources.engine import Engine

_SAMPLE = 20_000  # units of each piece: enough to show the shape of the outcomes for a replay


def moments_by(
    engine: Engine, rows: str, keys: list[str], terms: Terms, kind: RowKind
) -> Iterator[tuple[tuple[Any, ...], list[Moments]]]:
    """For each value of the `keys`. Rows of counts give only sums, as they do not show how their items vary."""
    columns = [each.columns_sql() for each in terms.measures]
    named = {sql: f"v{place}" for place, sql in enumerate(dict.fromkeys(sql for each in columns for sql in each))}
    values = ", ".join([*keys, f"{kind.items} AS size", *(f"{sql} AS {name}" for sql, name in named.items())])
    packed = [
        [f"sum({named[sql]})" for sql in each]
        + [
            f"covar_pop({named[one]}, {named[other]}) * count(*)"
            for one, other in combinations_with_replacement(each, 2)
            if kind is ITEM
        ]
        for each in columns
    ]
    sums = ", ".join([*keys, "sum(size)", *(f"[{', '.join(each)}]" for each in packed)])
    groups = engine.fetch(f"SELECT {sums} FROM (SELECT {values} FROM ({rows})) GROUP BY ALL HAVING count(*) > 0")
    if groups:
        counts, *found = zip(*(group[len(keys) :] for group in groups), strict=True)
        measures = [Moments.unpacked(counts, figures, len(each)) for figures, each in zip(found, columns, strict=True)]
        by_group = zip(*(map(Moments, *vars(each).values()) for each in measures), strict=True)
        yield from ((group[: len(keys)], list(own)) for group, own in zip(groups, by_group, strict=True))


def sample_of(engine: Engine, rows: str, terms: Terms) -> Floats:
    """[unit, column] of the metric that decides, for some of the rows."""
    columns = ", ".join(f"{sql} AS v{place}" for place, sql in enumerate(terms.measures[0].columns_sql()))
    return np.array(
        engine.arrays(f"SELECT {columns} FROM ({rows}) USING SAMPLE reservoir({_SAMPLE} ROWS) REPEATABLE (1)")
    ).T
