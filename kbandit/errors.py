"""The errors that kbandit raises on purpose."""

Key = tuple[str | int, ...]


class InputError(ValueError):
    """Bad input. The message names the cause and the mend; `key` is the place in a study, if there is one."""

    def __init__(self, reason: str, key: Key = (), source: object = None) -> None:
        place = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in key).lstrip(".")
        super().__init__(": ".join(part for part in (str(source or ""), place, reason) if part))
        self.reason = reason
        self.key = key


class Cancelled(Exception):
    """The work was cancelled before it finished."""
