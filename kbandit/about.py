"""Which kbandit this is."""

from importlib import metadata

from .kernels import BUILD


def version() -> str:
    return f"kbandit {metadata.version('kbandit')} ({BUILD} kernels)"
