"""One module for each kind of decision. Nothing outside this package asks a policy which kind it is."""

from . import bather, elimination, index, stopping, threshold  # noqa: F401 (importing a kind lets it be read back)
