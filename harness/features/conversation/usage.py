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
    lines = [_spent("Today", day), _spent("This month", month)]
    if budget is not None:
        limit = f"The limit is ${budget:.2f} a day, from midnight your time."
        lines.append(text(limit, style="aside"))
    return reply(*lines)


def _spent(period: str, total: Total) -> Text:
    used = total.usage
    sent = used.input_tokens + used.cache_read_tokens + used.cache_write_tokens
    places = 4 if 0 < total.dollars < 0.1 else 2
    cost = "" if total.turns and used.dollars is None else f"${total.dollars:.{places}f}, "
    tokens = (
        f"{sent:,} tokens in ({used.cache_read_tokens:,} from cache), {used.output_tokens:,} out"
    )
    return text(Span(f"{period}: ", bold=True), f"{cost}{count(total.turns, 'turn')}, {tokens}")
