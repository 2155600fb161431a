"""Log files as the loop's source."""

import sys
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from stream_gmm.errors import StreamGMMError
from stream_gmm.events.batch import Decoded, Reject
from stream_gmm.settings import Settings

from .formats import is_file
from .prefetch import prefetched
from .reading import read_logs

_WORTH_A_PROCESS = 4 << 20
"""In bytes. Below it, starting a second process costs more than it saves."""


@contextmanager
def open_logs(
    paths: Sequence[str], settings: Settings, label: str | None
) -> Iterator[Iterator[Decoded]]:
    """Give the batches of these logs. There is at least one, or else an error that says why."""
    sizes = [Path(path).stat().st_size for path in paths if path != "-"]
    size = sum(sizes) if all(map(is_file, paths)) else None
    reading = _with_progress(paths, settings, label, size)
    is_small = size is not None and size < _WORTH_A_PROCESS
    with closing(reading) if is_small else prefetched(reading) as batches:
        yield _insist_on_events(batches)


def _with_progress(
    paths: Sequence[str], settings: Settings, label: str | None, size: int | None
) -> Generator[Decoded, None, None]:
    if not sys.stderr.isatty():
        yield from read_logs(paths, settings, label)
        return
    from tqdm import tqdm

    with tqdm(total=size, unit="B", unit_scale=True, leave=False, delay=0.5) as bar:
        yield from read_logs(paths, settings, label, bar.update)


def _insist_on_events(batches: Iterable[Decoded]) -> Iterator[Decoded]:
    """Pass the batches on, and raise an error at the end if none had an event."""
    first_reject: Reject | None = None
    read, usable = 0, False
    for batch in batches:
        read += batch.read
        usable = usable or len(batch.events) > 0
        first_reject = first_reject or next(iter(batch.rejects), None)
        if read:
            yield batch
    if usable:
        return
    if first_reject:
        raise StreamGMMError(
            f"none of the {read:,} records could be used; {first_reject.place}: "
            f"{first_reject.detail}\n`stream-gmm init LOG` works out the settings for a log"
        )
    raise StreamGMMError(
        f"the filter in [events] left out all {read:,} records"
        if read
        else "the log has no records"
    )
