"""What the model has cost each person."""

from dataclasses import dataclass, replace
from datetime import date

from sqlalchemy import Connection, bindparam, func, insert, select

from harness.agent.cache import LONG, SHORT, WRITE_PRICES
from harness.agent.models import LONG_PROMPT_TOKENS, price_of
from harness.dates.stored import end_of, start_of
from harness.messages.events import Usage
from harness.people.person import Actor
from harness.store.tables import spend

_TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
_RECORD = insert(spend)
_TOTAL = select(
    func.count(spend.c.turn.distinct()),
    func.sum(spend.c.dollars),
    *(func.coalesce(func.sum(spend.c[name]), 0) for name in _TOKENS),
).where(
    spend.c.person_id == bindparam("person"),
    spend.c.at.between(bindparam("since"), bindparam("until")),
)


@dataclass(frozen=True)
class Total:
    turns: int
    usage: Usage

    @property
    def dollars(self) -> float:
        return self.usage.dollars or 0


def priced(usage: Usage, model: str) -> Usage:
    price = price_of(model)
    if price is None:
        return usage
    prompt = usage.input_tokens + usage.cache_write_tokens + usage.cache_read_tokens
    surcharge = price.long_prompt_factor if prompt > LONG_PROMPT_TOKENS else 1
    long = usage.long_cache_write_tokens
    written = WRITE_PRICES[LONG] * long + WRITE_PRICES[SHORT] * (usage.cache_write_tokens - long)
    millionths = (
        (usage.input_tokens + written) * price.input
        + usage.cache_read_tokens * price.cache_read
        + usage.output_tokens * price.output
    )
    return replace(usage, dollars=surcharge * millionths / 1e6)


def record(db: Connection, actor: Actor, usage: Usage) -> None:
    figures = {name: getattr(usage, name) for name in (*_TOKENS, "dollars")}
    who = {"person_id": actor.person_id, "turn": actor.key, "at": actor.now}
    db.execute(_RECORD, figures | who)


def total_since(db: Connection, actor: Actor, first_day: date) -> Total:
    period = {
        "person": actor.person_id,
        "since": start_of(first_day, actor.person.zone),
        "until": end_of(actor.now.date(), actor.person.zone),
    }
    turns, dollars, *tokens = db.execute(_TOTAL, period).one()
    return Total(turns, Usage(**dict(zip(_TOKENS, tokens, strict=True)), dollars=dollars))
