"""A sweep's points on a Dask cluster."""

from collections.abc import Iterator, Sequence

from ..errors import InputError
from ..study.file import Document
from .sweep import Finding, Found, Point, evaluate_point


def on_dask(document: Document, points: Sequence[Point], address: str) -> Iterator[Found]:
    """In the order in which they finish."""
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask; install kbandit with its dask extra") from None
    try:
        client = distributed.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address} ({error})") from None
    with client:
        futures = {client.submit(evaluate_point, document, point, pure=False): point for point in points}
        for future in distributed.as_completed(list(futures)):
            point = futures.pop(future)
            try:
                yield future.result()
            except Exception as error:  # such as a worker that died
                yield point, (Finding("", failure=repr(error)),)
