"""The verdicts that stand, and what the detector makes of them."""

import numpy as np

from ..columns.arrays import Keys, State
from ..features.signals import Signal
from ..settings.events import EventSettings
from .feedback import MAX_VERDICTS, Feedback, texts_of
from .patterns import HonestPatterns
from .risk import Risks


class VerdictStore:
    def __init__(self, settings: EventSettings, signals: list[Signal]) -> None:
        self._settings, self._signals = settings, signals
        self._verdicts: dict[tuple[str, str], tuple[Feedback, tuple[float, float]]] = {}
        """Each with the blame that it laid, so that it can be withdrawn."""
        self._patterns: HonestPatterns | None = None
        self.risks = Risks(settings)

    @property
    def patterns(self) -> HonestPatterns:
        if not self._patterns:
            honest = [each for each, _ in self._verdicts.values() if each.verdict == "honest"]
            self._patterns = HonestPatterns(self._settings, self._signals, honest)
        return self._patterns

    def apply(self, new: Feedback) -> None:
        """Put a verdict in place of the last with its id. Applying one again changes nothing."""
        new = new.model_copy(update={"note": "", "author": ""})
        old, blame = self._verdicts.get(new.identity, (None, (0.0, 0.0)))
        if old == new:
            return
        self._verdicts.pop(new.identity, None)
        if old and old.verdict == "abuse":
            self.risks.withdraw(old, blame)
        if "honest" in (new.verdict, old and old.verdict):
            self._patterns = None
        if new.verdict != "open":
            blame = self.risks.add(new) if new.verdict == "abuse" else (0.0, 0.0)
            self._verdicts[new.identity] = new, blame
        if len(self._verdicts) > MAX_VERDICTS:
            del self._verdicts[next(iter(self._verdicts))]

    def forget(self, players: Keys) -> None:
        verdicts = [each for each, _ in self._verdicts.values()]
        named = [texts_of(verdicts, name).keys for name in ("player_id", "counterparty")]
        for place in np.flatnonzero(np.isin(named, players).any(axis=0)):
            del self._verdicts[verdicts[place].identity]
        self._patterns = None
        self.risks.forget(players)

    def state(self) -> State:
        kept = self._verdicts.values()
        return {
            "verdicts": [each.model_dump_json(exclude_defaults=True) for each, _ in kept],
            "blame": np.array([blame for _, blame in kept]).reshape(-1, 2),
            "risks": self.risks.state(),
        }

    def restore(self, state: State) -> None:
        verdicts = map(Feedback.model_validate_json, state["verdicts"])
        pairs = zip(verdicts, state["blame"].tolist(), strict=True)
        self._verdicts = {each.identity: (each, tuple(blame)) for each, blame in pairs}
        self._patterns = None
        self.risks.restore(state["risks"])
