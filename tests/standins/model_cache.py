"""The Messages API's prompt cache, in which an entry lasts for a time from its last use."""

from dataclasses import dataclass

from tests.standins.loopback import Json
from tests.standins.model_rules import Prefix

MIN_CACHED_TOKENS = 512
LOOKBACK_BLOCKS = 20
LIFE_SECONDS = {"5m": 300, "1h": 3600}


@dataclass(frozen=True)
class Entry:
    life: int
    used_at: float


class PromptCache:
    def __init__(self) -> None:
        self._entries: dict[str, Entry] = {}

    def use(self, prefixes: list[Prefix], now: float) -> Json:
        """Splits a request's input tokens by what is cached, and caches its marked prefixes."""
        self._entries = {d: e for d, e in self._entries.items() if now - e.used_at < e.life}
        places = [i for i, p in enumerate(prefixes) if p.mark and p.tokens >= MIN_CACHED_TOKENS]
        marked = [prefixes[i] for i in places]
        near = [p for i in places for p in prefixes[max(i - LOOKBACK_BLOCKS, 0) : i + 1]]
        hits = sorted((p for p in near if p.digest in self._entries), key=lambda p: p.tokens)
        read = hits[-1].tokens if hits else 0
        for prefix in (*marked, *hits[-1:]):
            # What is only read keeps the life that was paid for, whatever its mark now asks.
            paid = self._entries.get(prefix.digest)
            if prefix.tokens > read:
                life = LIFE_SECONDS[prefix.ttl]
            else:
                life = (paid or self._entries[hits[-1].digest]).life
            self._entries[prefix.digest] = Entry(life, now)
        for_an_hour = max([read, *(p.tokens for p in marked if p.ttl == "1h")])
        cached = max([read, *(p.tokens for p in marked)])
        return {
            "input_tokens": prefixes[-1].tokens - cached + 3,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": cached - read,
            "cache_creation": {
                "ephemeral_5m_input_tokens": cached - for_an_hour,
                "ephemeral_1h_input_tokens": for_an_hour - read,
            },
        }
