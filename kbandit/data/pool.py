"""Those on a list who have not been drawn yet, and drawing from them."""

import string
from collections import Counter
from collections.abc import Generator, Mapping
from itertools import accumulate

from ..errors import InputError
from ..notes import Note
from ..words import counted, fold, inert
from .batches import ARM, BATCH, batch_number
from .checks.totals import SAYS_TOTAL
from .mailer_file import Batches, MailerFile
from .parse.row_reader import unit_sql
from .sources.engine import Engine, literal, text_of
from .sources.table import Table

_FORMULA = r"^\s*[" + "".join(f"\\{each}" for each in string.punctuation if inert(each) != each) + "]"
_ROUNDED = r"\d([.,]\d+)?E\+\d\d"  # as a spreadsheet writes a long number
_SPREADSHEET_DIGITS = 15
_ID = "coalesce(spelling, unit)"


class Pool:
    """The engine's table `pool` has each one's `unit`, by which two ids are one, and any other `spelling` of it."""

    def __init__(self, engine: Engine, people: Table, file: MailerFile) -> None:
        self._engine, self._people, self._file = engine, people, file
        self.size = 0
        self.batches: Batches = {}
        """Those that the mailer's file holds, with the arms as it names them."""
        self.notes: list[str] = []

    def read(self) -> Generator[float, None, None]:
        """Yields the share of the list that has been read."""
        engine, people, column = self._engine, self._people, self._file.column
        yield from self._load("pool", people, column)
        ((blank,),) = engine.fetch("DELETE FROM pool WHERE unit IS NULL")
        # The least spelling stays, so that the order of the rows does not matter. Hashes are far quicker to group.
        ((repeats,),) = engine.fetch(f"""
            DELETE FROM pool WHERE rowid IN (
                SELECT rowid FROM pool WHERE hash(unit) IN (SELECT hash(unit) FROM pool GROUP BY 1 HAVING count(*) > 1)
                QUALIFY row_number() OVER (PARTITION BY unit ORDER BY {_ID}) > 1)""")
        ((units,),) = engine.fetch("SELECT count(*) FROM pool")
        if not units:
            raise InputError(f"has no ids in column {column!r}", source=people.source)
        self.size = units
        if blank:
            self.notes.append(Note("blank-ids", "Left out of the list: {rows} with no id.", rows=counted(blank, "row")))
        if repeats:
            text = "The list repeats an id in {rows}; each id is drawn only once."
            self.notes.append(Note("repeated-ids", text, rows=counted(repeats, "row")))
        if rounded := self._first(f"contains(unit, 'E+') AND regexp_full_match(unit, {literal(_ROUNDED)})"):
            text = "The list has ids like {id!r}, which a spreadsheet seems to have rounded."
            self.notes.append(Note("rounded-ids", text, id=rounded))
        self.notes += filter(
            None, [people.grid.encoding_advice(filter(None, [self._first("strlen(unit) > length(unit)")]))]
        )
        if table := self._file.table:
            yield from (1.0 for _ in self._load("drawn", table, column, BATCH, ARM))
            self._count_batches(table)
            self._take_out_drawn(table)

    def formula(self) -> str | None:
        """An id that a spreadsheet would run, if there is one."""
        return self._first(f"regexp_matches(unit, {literal(_FORMULA)})")

    def draw(self, key: str, items: int) -> None:
        """So many, once, as the table `batch`. Each one's lot is the MD5 of the key and its id, which is fixed."""
        self._engine.fetch(f"""
            CREATE TABLE batch AS
            SELECT {_ID} AS id, md5({literal(key)} || unit) AS lot
            FROM pool ORDER BY lot LIMIT {items:d}""")
        self.size -= items

    def rows(self, batch: int, counts: Mapping[str, int]) -> bytes:
        """The last draw, for the mailer. The arms are mixed, or a slow mailer would send each at its own hour."""
        file, path = self._file, self._engine.folder / "batch.csv"
        ends = zip(counts, accumulate(counts.values()), strict=True)
        arm = "CASE " + " ".join(f"WHEN rowid < {end:d} THEN {literal(name)}" for name, end in ends) + " END"
        cells = {fold(file.column): "id", BATCH: str(batch), ARM: arm}
        columns = ", ".join(f"{cells.get(fold(title), 'NULL')} AS c{at}" for at, title in enumerate(file.header))
        self._engine.fetch(f"""
            COPY (SELECT {columns} FROM batch ORDER BY lot[25:], rowid) TO {literal(str(path))}
            (FORMAT csv, HEADER false, DELIMITER {literal(file.delimiter)}, NEW_LINE {file.line_end!r})""")
        return path.read_bytes()

    def _first(self, condition: str) -> str | None:
        return self._engine.fetch(f"SELECT min({_ID}) FROM pool WHERE {condition}")[0][0]

    def _load(self, name: str, table: Table, column: str, *others: str) -> Generator[float, None, None]:
        """Into a table of `row`, `unit`, `spelling` and the `others`, but no empty row, remark or repeated header."""
        engine, cell, cells = self._engine, text_of(table.column(column)), list(map(text_of, range(table.width)))
        beyond = f"concat({', '.join(cells[len(table.header) :])})"
        # Letter case does not tell two e-mail addresses apart, and the readers take a line end for a space.
        folded = "if(contains(name, '@'), lower(name), name)"
        has_lines = "false" if table.grid.delimiter else "contains(name, chr(10)) OR contains(name, chr(13))"
        unit = f"if({has_lines}, translate({folded}, chr(10) || chr(13), '  '), {folded})"
        is_remark = f"""{cell} ^@ '# ' OR {cell} ^@ '```' OR {cell} = {literal(table.header[table.column(column)])}
            OR if({cell} LIKE '%otal%' OR {cell} LIKE '%OTAL%', {cell} ~ {literal(SAYS_TOTAL)}, false)"""
        is_wide = f"if({beyond} = '', false, trim({beyond}) <> '')"
        further = "".join(f", {text_of(table.column(each))} AS {each}" for each in others)
        for place, piece in enumerate(table.pieces(engine, ())):
            if table is self._people and (row := piece.broken.get(table.column(column), 0)) > table.header_row:
                raise table.fault(row, "the id holds a line break, which cannot be written unchanged; remove it")
            engine.fetch(f"""
                {f"INSERT INTO {name}" if place else f"CREATE TABLE {name} AS"}
                SELECT row, unit, nullif({cell}, unit) AS spelling, {is_wide} AS is_wide {further}
                FROM (SELECT *, {unit} AS unit
                    FROM (SELECT *, nfc_normalize({unit_sql(cell)}) AS name FROM ({piece.sql})))
                WHERE if(unit IS NULL, trim(concat({", ".join(cells)})) <> '', ({is_remark}) IS NOT true)""")
            for (row,) in engine.fetch(f"SELECT row FROM {name} WHERE is_wide LIMIT 1"):
                table.check_width(*table.cells(engine, piece, f"WHERE row = {row}")[0])
            yield piece.progress

    def _count_batches(self, table: Table) -> None:
        for label, arm, items, row in self._engine.fetch("""
            SELECT coalesce(batch, ''), coalesce(arm, ''), count(*), min(row) FROM drawn
            WHERE unit NOTNULL AND (batch NOTNULL OR arm NOTNULL) GROUP BY 1, 2 ORDER BY 4"""):
            if (number := batch_number(label)) is None:
                raise table.fault(row, f"the batch must be a number, and not {label!r}")
            self.batches.setdefault(number, Counter())[arm.strip()] += items

    def _take_out_drawn(self, table: Table) -> None:
        engine = self._engine
        engine.fetch("ALTER TABLE pool RENAME TO listed")
        ((left,),) = engine.fetch("CREATE TABLE pool AS SELECT unit, spelling FROM listed ANTI JOIN drawn USING (unit)")
        matched, self.size = self.size - left, left
        if engine.fetch("SELECT count(unit) FROM drawn")[0][0] == matched:
            return
        engine.fetch("CREATE TABLE matched AS SELECT drawn.row FROM drawn SEMI JOIN listed USING (unit)")
        ((gone,),) = engine.fetch("CREATE TABLE gone AS FROM drawn ANTI JOIN matched USING (row) WHERE unit NOTNULL")
        for row, own, listed in self._damaged():
            reason = (
                f"has the id {own!r}{f' where the list has {listed!r}' if listed else ''}. A "
                "spreadsheet seems to have changed one file's ids, so some could be drawn twice; restore that file"
            )
            raise table.fault(row, reason)
        if gone:
            text = "No longer on the list: {ids} drawn before. Their results still count."
            self.notes.append(Note("ids-gone", text, ids=counted(gone, "id")))

    def _damaged(self) -> list[tuple[int, str, str | None]]:
        """The row of a drawn id that was once read as a number, or in another encoding; that id, and the list's."""
        digits = "ltrim(unit, '+0')"
        plain = f"""CASE WHEN regexp_full_match(unit, '[+]?[0-9]+')
            THEN rpad(left({digits}, {_SPREADSHEET_DIGITS}), length({digits})::INT, '0')
            WHEN strlen(unit) > length(unit) THEN regexp_replace(unit, '[^ -~]', '?', 'g') ELSE unit END"""
        # A spreadsheet changes all such ids, so any that both files still have shows the likeness to be chance.
        return self._engine.fetch(f"""
            SELECT row, unit, NULL FROM gone WHERE regexp_full_match(unit, {literal(_ROUNDED)})
            UNION ALL SELECT max(row), unit, NULL FROM drawn WHERE regexp_full_match(unit, '[0-9]{{15,}}0')
            GROUP BY unit HAVING count(*) > 1
            UNION ALL SELECT own.row, own.unit, other.unit
            FROM (SELECT *, {plain} AS plain FROM gone) AS own JOIN (SELECT *, {plain} AS plain FROM pool) AS other
                USING (plain)
            WHERE plain IN (own.unit, other.unit) AND (contains(plain, '?')
                OR NOT EXISTS (FROM drawn SEMI JOIN matched USING (row) WHERE {plain} <> unit))
            ORDER BY 1 LIMIT 1""")
