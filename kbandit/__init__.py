"""Split N items among rival methods in K batches, and lose least in the worst case.

The public names are in `api`. It is imported on first use, so that a command loads only what it needs.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if (name.startswith("_") and name != "__all__") or find_spec(f"{__name__}.{name}"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")  # `import` then loads a submodule
        return getattr(import_module(".api", __name__), name)

    def __dir__() -> list[str]:
        return __getattr__("__all__")
