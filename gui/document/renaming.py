"""Renaming arms, so that the log's rows, the export's rows and the scenarios' arms go with them."""

from dataclasses import dataclass
from typing import Self

from ...study.file import Document
from ...words import fold


def arm_names(document: Document) -> list[str]:
    """Empty for an arm whose name has been cleared."""
    return [arm.get("name", "") for arm in document.get("arms", [])]


@dataclass(frozen=True)
class Renaming:
    """Where a run of keystrokes began.

    Each keystroke renames from here, not from the one before. So a name that passes through another arm's, or
    through that of a stray row, takes none of their rows along.
    """

    names: list[str]
    followers: Document
    """The log and the scenarios, which use these names."""
    aliases: dict[str, str]
    """The export's, which lead to these names."""

    @classmethod
    def of(cls, document: Document, names: list[str] | None = None) -> Self:
        """`names` are those that the document's log uses, if not its arms' own."""
        followers: Document = {key: document[key] for key in ("log", "scenarios") if key in document}
        return cls(names or arm_names(document), followers, document.get("export", {}).get("alias", {}))

    def applied(self, document: Document) -> Document:
        """The followers take the document's names or, while one of those is empty or doubled, keep their old ones."""
        names, followers, aliases = arm_names(document), dict(self.followers), self.aliases
        if _are_usable(names) and _are_usable(self.names):
            renamed = dict(zip(self.names, names, strict=True))
            if log := followers.get("log"):
                followers["log"] = _with_arms(log, renamed)
            if scenarios := followers.get("scenarios"):
                followers["scenarios"] = [each | {"study": _with_names(each["study"], renamed)} for each in scenarios]
            aliases = _with_aliases(aliases, renamed)
        export = document.get("export", {})
        if export.keys() - {"cap"} or self.aliases:  # a cap alone comes from past data, not from an export
            followers["export"] = {key: value for key, value in (export | {"alias": aliases}).items() if value != {}}
        return document | followers

    def after(self, before: Document, document: Document) -> "Renaming | None":
        """What is left of this renaming once some other edit has turned `before` into `document`."""
        names = arm_names(document)
        return Renaming.of(document, self.names) if names == arm_names(before) and not _are_usable(names) else None

    def settled(self, document: Document) -> Document:
        """With the old names again, if the new ones cannot be used."""
        if _are_usable(arm_names(document)):
            return document
        arms = [arm | {"name": name} for arm, name in zip(document["arms"], self.names, strict=True)]
        return document | {"arms": arms}


def _are_usable(names: list[str]) -> bool:
    return all(names) and len(set(names)) == len(names)


def _with_arms(log: list[Document], renamed: dict[str, str]) -> list[Document]:
    # Advice matches a row to an arm whatever its case and spacing. Between lookalike names only the exact one will do.
    lookalikes = len(set(map(fold, renamed.values()))) < len(renamed)
    loosely = {fold(old): new for old, new in renamed.items() if old != new or lookalikes}
    spellings = {arm: renamed.get(arm) or loosely.get(fold(arm), arm) for arm in {row["arm"] for row in log}}
    return [row | {"arm": spellings[row["arm"]]} for row in log]


def _with_aliases(aliases: dict[str, str], renamed: dict[str, str]) -> dict[str, str]:
    """Every name in the export goes on meaning the arm that it meant: through an alias, or else as its own name."""
    loosely, taken = {fold(old): new for old, new in renamed.items()}, set(map(fold, aliases))
    meant = aliases | {name: name for name in renamed if fold(name) not in taken}
    followed = {old: renamed.get(arm) or loosely.get(fold(arm), arm) for old, arm in meant.items()}
    return {old: new for old, new in followed.items() if fold(old) != fold(new)}


def _with_names(study: Document, renamed: dict[str, str]) -> Document:
    names = [renamed.get(name, name) for name in arm_names(study)]
    arms = [arm | {"name": name} for arm, name in zip(study["arms"], names, strict=True)]
    return study | {"arms": arms} if _are_usable(names) else study
