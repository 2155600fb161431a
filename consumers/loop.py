"""The one loop. `run`, `replay` and `demo` differ only in their source and their sinks."""

import time
from collections.abc import Iterable, Sequence

from stream_gmm.engine import Engine
from stream_gmm.events.batch import Decoded
from stream_gmm.monitoring.outcome import Outcome, Sink


def pump(source: Iterable[Decoded | None], engine: Engine, sinks: Sequence[Sink]) -> None:
    """Pass each batch through the engine to every sink. A None marks the end of a log."""
    for decoded in source:
        started, duplicates = time.perf_counter(), engine.duplicates
        verdicts = engine.finish() if decoded is None else engine.process(decoded.events)
        incidents = engine.incidents.changes(everything=decoded is None)
        seconds = time.perf_counter() - started
        outcome = Outcome(decoded, engine.duplicates - duplicates, verdicts, seconds, incidents)
        for sink in sinks:
            sink(outcome)
