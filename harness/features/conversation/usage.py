"""What the model has cost a person."""

from harness.agent import spend
from harness.agent.spend import Total
from harness.common.words import count
from harness.messages.reply import ActionType, Reply, Span, Text, reply, text
from harness.people.person import Actor
from harness.store.database import Database

USAGE = ActionType[()]("usage")


async def usage(database: Database, budget: float | None, actor: Actor) -> Reply:
    today = actor.now.date()
    day, month = await database.read(
        lambda db: [spend.total_since(db, actor, first) for first in (today, today.replace(day=1))]
    )
    limit = "" if budget is None else f" of your ${budget:.2f} a day"
    parts = _spent("Today", day, limit)
    if month != day:
        parts += _spent("This month", month)
    elif day.turns:
        parts.append(text("That is all for this month."))
    return reply(*parts)


def _spent(period: str, total: Total, limit: str = "") -> list[Text]:
    used = total.usage
    sent = used.input_tokens + used.cache_read_tokens + used.cache_write_tokens
    places = 4 if 0 < total.dollars < 0.1 else 2
    is_unpriced = total.turns and used.dollars is None
    cost = (
        "this model's price is not known" if is_unpriced else f"${total.dollars:.{places}f}{limit}"
    )
    tokens = (
        f"{sent:,} tokens in ({used.cache_read_tokens:,} from cache), {used.output_tokens:,} out"
    )
    detail = [text(f"{count(total.turns, 'turn')}, {tokens}", style="aside")] if sent else []
    return [text(Span(f"{period}: ", bold=True), cost), *detail]
