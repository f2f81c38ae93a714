"""The answer to `/stats`. It is not redrawn as tasks change, since that takes a second export."""

import asyncio
from collections.abc import Iterable
from datetime import date, datetime

from harness.common.words import one_line
from harness.dates.order import order_of
from harness.features.stats.figures import GROUPINGS, Figures, measure
from harness.features.stats.history import Histories
from harness.features.stats.words import (
    THIS_WEEK,
    amounts,
    begun,
    days_in_words,
    named_groups,
    read_days,
    totals,
)
from harness.messages.navigation import page_button
from harness.messages.reply import ActionType, Choices, Part, Reply, Span, Text, reply, text
from harness.people.person import Actor

STATS = ActionType[str, str, str]("stats")
"""Takes the words for the days, a filter and a grouping."""
MAX_GROUPS = {"project": 8, "tag": 8, "week": 13, "month": 12, "day": 31}
OFFERED = ("project", "tag", "week")
RANGES = (THIS_WEEK, "last week", "this month", "this quarter", "all time")


async def stats_reply(
    histories: Histories, actor: Actor, when: str, typed: str, grouping: str
) -> Reply:
    now, by = actor.now, next(each for each in GROUPINGS if each == grouping)
    days = begun(read_days(when, now, order_of(actor)), now)
    history = await histories.of(actor, typed)
    figures = await asyncio.to_thread(measure, history, days, by, MAX_GROUPS[by])
    subject = f"“{one_line(typed, 60)}”" if typed else "Your figures"
    parts: list[Part] = [text(f"{subject}, {days_in_words(days, now)}", style="heading")]
    if figures.groups:
        parts += figures_in_words(figures, now)
    elif typed and not history.tasks:
        parts.append(text("No task matches that, open or finished."))
    elif typed:
        parts.append(text("No task that matches was finished or worked on then."))
    else:
        parts.append(text("Nothing was finished, and no time was logged."))
    ranges = [each for each in RANGES if read_days(each, now) != days]
    parts.append(Choices(tuple(page_button(r.capitalize(), STATS(r, typed, by)) for r in ranges)))
    if figures.groups:
        # As dates, so that a tap next week regroups the same days.
        same = when if days[0] == date.min else f"{days[0]} to {days[1]}"
        others = (each for each in OFFERED if each != by)
        parts.append(Choices(tuple(page_button(f"By {g}", STATS(same, typed, g)) for g in others)))
    return reply(*parts)


def figures_in_words(figures: Figures, now: datetime) -> list[Text]:
    """The totals, then a line for each group."""
    rows = "\n".join(f"{name}: {amounts(group)}" for name, group in named_groups(figures, now))
    return [labelled_lines(totals(figures.total)), *([text(rows)] if rows else [])]


def labelled_lines(labelled: Iterable[tuple[str, str]]) -> Text:
    pieces: list[str | Span] = []
    for label, value in labelled:
        pieces += ["\n", Span(f"{label}: ", bold=True), value]
    return text(*pieces[1:])
