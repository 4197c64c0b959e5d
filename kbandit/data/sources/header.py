"""Finding the header among titles, notes and export details."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import chain, islice, pairwise

from ...errors import InputError
from ...words import fold
from ..parse.numbers import is_missing, is_number
from .grid import Cell, Grid
from .table import Table, cell_text, is_empty, key_of

_SAMPLE_ROWS = 60  # more than any list of export details, and enough to show a table's shape


def with_columns(table: Table, wanted: Sequence[Collection[str]]) -> Table:
    """The table whose header holds the columns asked for, each under any of its names. Failing that, `table` itself.

    Another delimiter or sheet is tried only if the first guess finds no such row, or rows that do not fit under it.
    """
    names, misfit = [set(map(fold, each)) for each in wanted], None
    for grid in chain([table.grid], table.grid.alternatives()):
        if (row := _row_holding(grid, names)) is not None:
            found = table if (grid, row) == (table.grid, table.header_row) else _table(grid, row)
            if len(found.header) > 1 or all(len(cells) == 1 for cells in grid.head[row:]):
                return found
            misfit = misfit or found  # a single column of numbers with decimal commas
    return misfit or table


def guessed_table(grid: Grid) -> Table:
    """Before any columns are asked for, the header is the row of text about as full as the rows that follow it."""
    if grid.has_titles:
        return _table(grid, 1)
    rows = enumerate((list(map(cell_text, row)) for row in grid.head), 1)
    sample = list(islice((row for row in rows if any(row[1]) and not row[1][0].startswith("# ")), _SAMPLE_ROWS))
    if not sample:
        raise InputError("is empty", source=grid.source)
    filled = [len(cells) - cells.count("") for _, cells in sample]
    usual = max(Counter(count for count in filled if count > 1).items(), key=lambda pair: pair[::-1], default=(1, 0))[0]
    # Row numbers exported by pandas or R have no title, so a header may lack its first cell.
    full = [
        (number, cells)
        for (number, cells), count in zip(sample, filled, strict=True)
        if count >= min(usual, 2) and count + (cells[0] == "" or _has_row_names(grid, number)) >= usual
    ]
    # Export details can be as full as the table, but two rows of figures in succession are the table's own.
    header, starts = full[0][0], Counter(cells[0] for _, cells in full)
    for (number, cells), (_, below) in pairwise(full):
        has_figures = [any(is_number(cell) and not cell.isalpha() for cell in row) for row in (cells, below)]
        if all(has_figures):
            break
        if has_figures == [False, True] and starts[cells[0]] == 1 and not any(map(is_missing, filter(None, cells))):
            header = number
    return _table(grid, header)


def _row_holding(grid: Grid, names: list[set[str]]) -> int | None:
    """A note above the table may list the names too, so a row gives way to a later one until data follow it.

    Data are a figure; or, as ids may be text, many rows that fill its columns, or any such up to a repeat of it.
    """
    found, titles, columns, filled = None, list[str](), list[int](), 0
    for number, row in enumerate(grid.head, 1):
        keys = list(map(key_of, row))
        if found and (filled >= _SAMPLE_ROWS or (keys == titles and 0 < filled == number - found - 1)):
            break
        if all(each.intersection(keys) for each in names):
            columns = [index for index, key in enumerate(keys) if any(key in each for each in names)]
            found, titles, filled = number, keys, 0
        elif any(is_number(row[index]) for index in columns if index < len(row)):
            break
        else:
            filled += len(keys) >= len(titles) and all(keys[index] for index in columns)
    return found


def _table(grid: Grid, row: int) -> Table:
    return Table(grid, ("",) * _has_row_names(grid, row) + tuple(map(cell_text, grid.head[row - 1])), row)


def _has_row_names(grid: Grid, row: int) -> bool:
    """R's write.table starts each row with a name of its own, and gives the header no cell for it."""
    width, below = len(grid.head[row - 1]), grid.head[row : row + _SAMPLE_ROWS]
    if any(len(cells) != width + 1 and not is_empty(cells) for cells in below):
        return False
    rows = [cells for cells in below if not is_empty(cells)]
    if is_empty([cells[-1] for cells in rows]):
        return False
    names = {cell_text(cells[0]) for cells in rows}
    could_be_commas = grid.delimiter == "," and (width == 1 or all(map(_has_split_number, rows)))
    return len(names) == len(rows) and (grid.quotes_names or (all(map(str.isdecimal, names)) and not could_be_commas))


def _has_split_number(cells: Sequence[Cell]) -> bool:
    """Whether two cells could be one number with a comma, which would explain the extra cell as well."""
    return any(is_number(left) and cell_text(right).isdecimal() for left, right in pairwise(cells[1:]))
