"""A month on the lived-in list, as its messages arrive on a phone."""

from collections import Counter
from datetime import UTC, date, datetime, time, timedelta

import pytest
from sqlalchemy import func, select

from harness.store.tables import people
from tests.lived_in import move_in
from tests.world import BERLIN

DAYS = [date(2027, 3, 3) + timedelta(n) for n in range(28)]
AWAY = [date(2027, 3, 13) + timedelta(n) for n in range(9)]
BACK = date(2027, 3, 22)
LOOKS = (time(7, 30), time(8), time(14, 30), time(15), time(16), time(17, 30))
"""When anything is due. The hourly checks of the schedule between them would only cost time."""


async def live_until(world, day, hour):
    next_wake = select(func.min(people.c.wake_at))
    for look in LOOKS:
        if world.now < (moment := datetime.combine(day, look, BERLIN)) and look.hour < hour:
            world.now = moment.astimezone(UTC)
            if await world.app.home.database.read(lambda db: db.scalar(next_wake)) <= moment:
                await world.app.coach.timers.tick()
                await world.idle()


def as_sent(message):
    return (message.history or [message])[0]


@pytest.mark.timeout(300)
async def test_a_month_with_nine_days_away_neither_nags_nor_repeats(unstarted, model):
    world = await unstarted.start(
        slack_bot_token=None, slack_app_token=None, coach_allowed_users="telegram:7"
    )
    me = await world.telegram.arrives()
    at_three = datetime(2027, 3, 10, 15, tzinfo=BERLIN)
    dentist = {"description": "Dentist", "due": at_three, "scheduled": at_three}
    made = {"uuid": "d0000000-0000-4000-8000-000000000001", "status": "pending", "entry": world.now}
    await move_in(me, dentist | made)
    await live_until(world, world.now.date(), 24)
    unasked, calls = {}, {}

    for day in DAYS:
        before, asked, earlier = len(me.chat), [], len(model.requests)
        await live_until(world, day, 9)
        if day not in AWAY and day.weekday() < 5:
            plan = next(message for message in me.chat[before:] if "Plan for" in message)
            if day.weekday() == 2:
                asked.append(await me.presses("Done", on=plan))
            else:
                asked.append(await me.says("/help"))
        if day == DAYS[-4]:
            asked.append(await me.says("/add Take the pills every day 7:30"))
        await live_until(world, day, 24)
        unasked[day] = [m for m in me.chat[before:] if m not in asked or "Welcome back" in m]
        # Neither the weekly chart, which is part of its review, nor the answer to /help.
        unasked[day] = [m for m in unasked[day] if not (m.image or "/today" in m)]
        calls[day] = len(model.requests) - earlier

    sent = [(day, m, as_sent(m).text) for day in DAYS for m in unasked[day]]
    assert [words for words, n in Counter(words for *_, words in sent).items() if n > 1] == []
    assert {day: told for day, told in unasked.items() if len(told) > 4} == {}
    assert calls[DAYS[0]] and calls[BACK + timedelta(1)]
    assert not any(calls[day] for day in [*AWAY[3:], BACK])
    assert [day for day, _, words in sent if "Welcome back" in words] == [BACK]
    assert sum("without a sound" in words for *_, words in sent) == 1
    assert [day for day, m, words in sent if m.silent and "Plan for" in words] == [BACK]
    nudges = [(day, words) for day, m, words in sent if "Snooze" in " ".join(as_sent(m).labels)]
    assert sum("Dentist" in words for _, words in nudges) == 1
    assert [day for day, words in nudges if "pills" in words] == DAYS[-3:]
