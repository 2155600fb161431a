"""Log files as the loop's source."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from stream_gmm.errors import StreamGMMError
from stream_gmm.events.batch import Decoded, Reject
from stream_gmm.settings import Settings

from . import read_logs


def open_logs(paths: Sequence[str], settings: Settings, label: str | None) -> Iterator[Decoded]:
    """Read the first batch at once, so that a wrong log fails before any output is overwritten."""
    batches = _insist_on_events(_with_progress(paths, settings, label))
    return chain([next(batches)], batches)


def _with_progress(
    paths: Sequence[str], settings: Settings, label: str | None
) -> Iterator[Decoded]:
    from tqdm import tqdm

    sizes = [0 if path == "-" else Path(path).stat().st_size for path in paths]
    total = sum(sizes) if all(sizes) else None
    with tqdm(total=total, unit="B", unit_scale=True, leave=False, delay=0.5, disable=None) as bar:
        yield from read_logs(paths, settings, label, bar.update)


def _insist_on_events(batches: Iterable[Decoded]) -> Iterator[Decoded]:
    first_reject: Reject | None = None
    read, usable = 0, False
    for batch in batches:
        read += batch.read
        usable = usable or len(batch.events) > 0
        first_reject = first_reject or next(iter(batch.rejects), None)
        if batch.read:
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
