"""Reads the name of a field as words, and then as their meanings."""

import re
import unicodedata
from functools import lru_cache

from .vocabulary import MEANINGS, MONEY_CODES

_SIGNS = str.maketrans({"#": " id ", "%": " percent ", "$": " dollar ", "€": " eur ", "£": " gbp "})
_LONGEST_WORD = 40


def words_in(name: str) -> list[str]:
    """
    >>> words_in("unitPriceUSD (Währung)")
    ['unit', 'price', 'usd', 'wahrung']
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", " ", name.translate(_SIGNS))
    letters = unicodedata.normalize("NFKD", spaced.casefold())
    return re.findall(r"[^\W_]+", "".join(it for it in letters if not unicodedata.combining(it)))


_KNOWN = {
    word: tuple(meaning.split())
    for meaning, words in MEANINGS.items()
    for word in words_in(words if " " in meaning else f"{meaning} {words}")
}
_KNOWN |= dict.fromkeys([*MONEY_CODES.split(), "dollar", "dollars"], ("dollar",))
_KNOWN |= dict.fromkeys(["uid", "steamid", "openid", "vopenid", "xuid", "cid"], ("customer", "id"))
_KNOWN |= dict.fromkeys(["idfa", "idfv", "gaid", "imei"], ("device", "id"))
KNOWN_MEANINGS = {meaning for meanings in _KNOWN.values() for meaning in meanings}


def meanings_in(name: str) -> list[str]:
    """A word that is not known stands for itself.

    >>> meanings_in("Kundennummer"), meanings_in("订单金额"), meanings_in("Price of hat")
    (['customer', 'id'], ['order', 'amount'], ['price', 'hat'])
    """
    found = ((word, _compound(word[:_LONGEST_WORD])) for word in words_in(name))
    return [it for word, meanings in found for it in ((word,) if meanings is None else meanings)]


@lru_cache(maxsize=4096)
def _compound(word: str) -> tuple[str, ...] | None:
    """The meanings of a known word, or of several written as one."""
    if word in _KNOWN:
        return _KNOWN[word]
    for size in range(len(word) - 1, 0, -1):
        first, rest = word[:size], word[size:]
        # Short Latin words turn up by chance, as "at" does in "rate".
        is_long = all(len(it) > 2 or it in ("id", "nr") or not it.isascii() for it in (first, rest))
        if is_long and first in _KNOWN and (others := _compound(rest)) is not None:
            return _KNOWN[first] + others
    return None
