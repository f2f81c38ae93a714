"""Goals as `/goals`, the weekly review and the model see them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from harness.agent.context.markup import data, element
from harness.features.goals import goals
from harness.features.goals.goals import SHARE
from harness.features.goals.progress import Progress
from harness.features.goals.setting import EXAMPLES
from harness.features.goals.tracker import Tracker
from harness.messages.reply import ActionType, Button, Part, Reply, Span, Text, extra, reply, text
from harness.people.person import Actor

GOALS = ActionType[*tuple[str, ...]]("goals")
"""Takes the keys of the goals that this message offers to shrink or end."""
LOG = ActionType[str, int]("log_goal")
"""Takes the goal's key and the minutes, or 0 for one time."""
RETARGET = ActionType[str, int]("retarget_goal")
"""A target of 0 ends it."""
LOGGED_MINUTES = (30, 60)


async def goals_reply(tracker: Tracker, actor: Actor, *offered: str) -> Reply:
    parts: list[Part] = [text("Your goals this week", style="heading")]
    if not (standing := await tracker.of(actor)):
        parts = [text(f"No goals yet. Set one with {EXAMPLES}.")]
    for each in standing:
        line = text(*_line(each).spans, f"\nCounts {each.goal.what_counts}.")
        parts.append(replace(line, buttons=tuple(_buttons(each, actor)), subject=each.goal.name))
    return reply(*parts, *_offers(standing, offered), view=GOALS(*offered))


async def for_review(tracker: Tracker, actor: Actor) -> list[Part]:
    standing = await tracker.of(actor)
    offered = await claim_offers(tracker, actor, standing)
    return [*(text("Goal · ", *_line(e).spans) for e in standing), *_offers(standing, offered)]


async def claim_offers(tracker: Tracker, actor: Actor, standing: Sequence[Progress]) -> list[str]:
    if not (due := [each.goal for each in standing if each.is_offer_due]):
        return []
    return await tracker.database.write(
        lambda db: [goal.key for goal in due if goals.claim_offer(db, actor, goal)]
    )


def for_model(standing: Sequence[Progress]) -> str:
    def one(each: Progress) -> str:
        goal, match = each.goal, each.goal.criteria.matches[0]
        needs = {"project": match.project, "tags": " ".join(match.tags)}
        needs |= {"description": match.title, "description_has": " ".join(match.words)}
        said = f"{each.figure} this week" + (", slipping" if each.is_slipping else "")
        if weeks := ", ".join(map(goal.amount, each.earlier.values())):
            said += f"; weeks before, latest first: {weeks}"
        call = "add_tasks done_at" if goal.unit == "times" else "log_work"
        log = element("log", "", call=call, **{k: value for k, value in needs.items() if value})
        return element("goal", data(said) + log, name=goal.name, filter=goal.filter)

    return element("goals", "".join(map(one, standing)))


def _line(each: Progress) -> Text:
    said = f": {each.figure}" + ("" if each.left else " ✓")
    if weeks := [each.goal.amount(number) for number in each.earlier.values()]:
        lead = "last week" if len(weeks) == 1 else "earlier weeks, latest first:"
        said += f" · {lead} {', '.join(weeks)}"
    return text(Span(each.goal.name, bold=True), said)


def _buttons(each: Progress, actor: Actor) -> Iterator[Button]:
    goal = each.goal
    for minutes in LOGGED_MINUTES if goal.unit == "minutes" else (0,):
        yield LOG.button(f"Log {goal.amount(minutes) if minutes else 'one'}", goal.key, minutes)
    yield from extra(RETARGET.button("End", goal.key, 0))
    if not actor.scope.is_scoped and goal.could_be_shared_with(actor.person):
        wording, to = ("Unshare", "") if goal.is_shared else ("Share", "yes")
        yield from extra(SHARE.button(wording, goal.key, to))


def _offers(standing: Sequence[Progress], offered: Collection[str]) -> Iterator[Text]:
    for each in standing:
        if (goal := each.goal).key in offered and each.is_out_of_reach:
            buttons = [RETARGET.button("End the goal", goal.key, 0)]
            if smaller := each.smaller_target:
                label = f"Shrink to {goal.weekly(smaller)}"
                buttons.insert(0, RETARGET.button(label, goal.key, smaller))
            said = (
                f"“{goal.name}” has come to less than {goal.weekly(goal.target)} for three weeks. "
                f"You can {'shrink it, ' if smaller else ''}end it or leave it as it is."
            )
            yield replace(text(said), buttons=tuple(buttons), subject=goal.name)
