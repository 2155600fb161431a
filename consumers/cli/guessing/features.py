"""Chooses further fields to model. When in doubt it leaves a field out, and says why."""

import re
from typing import NamedTuple

import numpy as np

from stream_gmm.decoding.words import HONEST
from stream_gmm.settings.events import MAX_FEATURES

from .profiles import FieldProfile

_MOST_CATEGORIES = 250
_LABEL = re.compile(
    r"label|fraud|abus|anomal|outlier|cheat|attack|suspic|chargeback|churn|flagged|scam"
    r"|\b(class|target|truth|y|flag|ban|banned|bot|risk|verdict|review|outcome|score)\b"
)
_IDS = {"id", "email", "ip", "fingerprint", "address"}
_MONEY = {"amount", "total", "gross", "paid", "price", "cost", "value", "net", "dollar", "small"}
_BESIDE_MONEY = re.compile(r"\b(fees?|tax|taxes|vat|subtotal|profit|proceeds|cogs|balance)\b")
_PLACE_OR_MEANS = re.compile(
    r"country|platform|\b(os|store|provider|region|channel|device|method)\b"
)


class FeatureChoice(NamedTuple):
    numeric: list[str]
    categorical: list[str]
    left_out: dict[str, str]
    """For each field that is not chosen, the reason."""


def looks_like_label(profile: FieldProfile) -> bool:
    """By its name, or by values such as 0 and 1, true and false, or normal and attack."""
    marks = len(profile.values) <= 20 and HONEST.intersection(profile.values) - {"no", "n", "f"}
    is_code = len(profile.numbers) and profile.is_whole
    binary = len(profile.values) == 2 and (is_code or HONEST & set(profile.values))
    named = _LABEL.search(profile.name) or any(map(_LABEL.fullmatch, profile.values[:20]))
    rarely_set = is_code and (profile.numbers == 0).mean() > 0.9
    return bool(named or binary or (marks and (rarely_set or not len(profile.numbers))))


def choose_features(profiles: list[FieldProfile], most: int, has_amount: bool) -> FeatureChoice:
    """Up to `most` of each kind, since every irrelevant field adds noise to the score."""
    features = FeatureChoice([], [], {})
    for profile in sorted(profiles, key=lambda it: not _is_place_or_means(it)):
        is_number = len(profile.numbers) and not _is_place_or_means(profile)
        chosen = features.numeric if is_number else features.categorical
        full = len(chosen) >= most or len(features.numeric + features.categorical) >= MAX_FEATURES
        objection = _objection(profile, has_amount) or (
            "usable, but enough others were chosen" if full else ""
        )
        if objection:
            features.left_out[profile.path] = objection
        else:
            chosen.append(profile.path)
    return features


def _is_place_or_means(profile: FieldProfile) -> bool:
    """Whether it says from where, or by what means, a player pays."""
    return len(profile.values) <= _MOST_CATEGORIES and bool(_PLACE_OR_MEANS.search(profile.name))


def _objection(it: FieldProfile, has_amount: bool) -> str:
    numeric = len(it.numbers) > 0
    counts_up = len(it.numbers) > 10 and it.is_whole and (np.diff(it.numbers) >= 0).mean() > 0.995
    unique = it.is_whole and it.variety > (0.95 if numeric else 0.6)
    money = bool(it.meanings & _MONEY or _BESIDE_MONEY.search(it.name))
    objections = {
        "a sum that follows from the amount": has_amount and numeric and money,
        "may be a label": looks_like_label(it),
        "mostly empty": it.present.mean() < 0.5,
        "never varies": len(it.values) < 2,
        "a time": len(it.times) > 0,
        "an id": bool(it.endings[-1] & _IDS or it.endings[-1] <= {"order", "customer", "name"}),
        "a code for a place": numeric and "place" in it.meanings and it.is_whole,
        "a counter": counts_up and len(it.values) > 10,
        "nearly unique, like an id": unique and not _is_place_or_means(it),
        "too many categories": not numeric and len(it.values) > _MOST_CATEGORIES,
    }
    return next((objection for objection, holds in objections.items() if holds), "")
