"""A day and a time put together."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from dateutil.relativedelta import relativedelta

from harness.common.clock import When
from harness.common.errors import CoachError
from harness.common.words import full_date
from harness.dates.days import DAY_NAMES, MONTH, TOMORROW, WEEKDAY, DateOrder, in_order, read_days
from harness.dates.lengths import Length, read_length
from harness.dates.spelling import tidy, unreadable
from harness.dates.stored import YEARS
from harness.dates.times import PART, read_times, wall_clock
from harness.dates.zones import find_zone

END_OF_DAY = (
    r"(?:(?:the )?eod|cob|eob|close of (?:business|play)|(?:the )?end of (?:the )?"
    r"(?:work(?:ing)? ?)?day)"
)
ISO_TIME = r"\d{4}-?\d\d-?\d\d(?:t\d\d|(?: \d\d:))[\d:.]*(?:z| ?[+-]\d\d(?::?\d\d)?)?"

_MORNING_OR_EVENING = r"(?:at|by) (?:9|10|11)(?: o'?clock)?|(?:at )?[78]:[0-5]\d"
ZONE = (
    r"(?:(?:utc|gmt)(?: ?[+-]\d\d?(?::?\d\d)?)?|(?!wet|wat)[a-z]{1,3}t|msk|eastern|pacific"
    r"|(?:[^\W\d]+ ){1,3}time|[a-z]+/[a-z_]+)"
)
"""Ways to name a zone that cannot be meant as a place."""
_DEADLINE = r"(?:latest )?by|not? later than|on or before"
DATE_EXAMPLES = "“tomorrow 3pm”, “fri”, “in 2 hours”, “6 March” or “2027-03-06”"


class AmbiguousDate(CoachError):
    """A question. Putting an option's ISO form in place of `phrase` answers it."""

    def __init__(self, phrase: str, options: Sequence[When], now: datetime) -> None:
        choices = " or ".join(full_date(option, now) for option in options)
        super().__init__(f"By “{phrase}”, do you mean {choices}?")
        self.phrase = phrase
        self.options = tuple(options)


def parse_when(text: str, now: datetime, order: DateOrder | None = None) -> When:
    """The next such day or time, unless the words say that it is past."""
    if not (options := read_when(in_order(text, order) if order else text, now)):
        raise unreadable(text, "a date", DATE_EXAMPLES)
    return only_option(text, options, now)


def only_option(phrase: str, options: Sequence[When], now: datetime) -> When:
    if len(options) > 1:
        raise AmbiguousDate(phrase.strip(), options, now)
    return options[0]


def read_when(text: str, now: datetime) -> tuple[When, ...]:
    """Everything that the whole of `text` can mean."""
    words = re.sub(rf"^(?:due |some ?time )?(?:(?:{_DEADLINE}) (?!\d\d?$))?", "", tidy(text))
    words = re.sub(r" (?:at the latest|itself)$", "", words)
    words = re.sub(r"(?<=\S) - (?=\S+[:m])|(?<=[a-z])(?=@)", " ", re.sub("[()]", "", words))
    words = re.sub(r"\b(?:later )?(?:tonite|2nite|tonight)\b", "tonight", words)
    words = re.sub(r"(?<=[a-z] )(?<!noon )(am|pm|eve)$", _part_of_day, words)
    words = re.sub(rf"\bthis ({PART})\b", r"today \1", words.replace("tonight", "today night"))
    try:
        options = _read(words, now)
    except (OverflowError, ValueError):
        # Raised for a year or an hour that the calendar doesn't have.
        return ()
    return tuple(option for option in options if option.year in YEARS)


def _part_of_day(found: re.Match[str]) -> str:
    """ "Friday pm"."""
    if not re.search(rf"\b(?:{WEEKDAY}|{TOMORROW}|this) $", found.string[: found.start()]):
        return found[0]
    return {"am": "morning", "pm": "afternoon", "eve": "evening"}[found[0]]


def _in_zone(words: str, zone: tzinfo, now: datetime) -> tuple[When, ...]:
    """The time is on that zone's clocks. A day that is named is the person's own."""
    options = _next_times(words, now.astimezone(zone)) or _read(words, now.replace(tzinfo=zone))
    return tuple(each.astimezone(now.tzinfo) for each in options if isinstance(each, datetime))


def split_zone(words: str) -> tuple[str, tzinfo | None]:
    """The words without the zone that follows a time in them, and that zone."""
    for clock in re.finditer(r"(?:\d|[ap]m|noon|midnight|clock) (?:in )?", words):
        after = words[clock.end() :].split()
        for size in range(min(len(after), 4), 0, -1):
            name = " ".join(after[:size])
            if re.fullmatch(ZONE, name) and (zone := find_zone(name)):
                rest = [words[: clock.end()].removesuffix(" in ").strip(), *after[size:]]
                return " ".join(rest), zone
    return words, None


def _counted_from(words: str, now: datetime) -> tuple[When, ...]:
    """ "A week from Friday", "30 min before 3pm", "Friday week"."""
    day = rf"(?:{WEEKDAY}|today|{TOMORROW})"
    words = re.sub(rf"^(?:on )?({day}) (week|fortnight)$", r"a \2 from \1", words)
    words = re.sub(rf"^((?:a|\d) (?:weeks?|fortnight)) (?:on )?({day})$", r"\1 from \2", words)
    words = re.sub(r"^(?:the )?(day|week) (?=before|after)", r"a \1 ", words)
    found = re.fullmatch(r"(?:in )?(.+?) (from|after|before) (.+)", words)
    if not found or not (length := read_length(found[1])):
        return ()
    bases = _read(found[3], now)
    if length.seconds and not all(isinstance(base, datetime) for base in bases):
        return ()
    return tuple(shift(base, length, -1 if found[2] == "before" else 1, now) for base in bases)


def _read(words: str, now: datetime) -> tuple[When, ...]:
    if words in ("now", "right now"):
        return (now,)
    if re.fullmatch(ISO_TIME, iso := re.sub(r"^(?:at|on) ", "", words)) and not re.fullmatch(
        r"\S+ \d\d:\d\d", iso
    ):
        given = datetime.fromisoformat(re.sub(r" (?=[+-])", "", iso).upper())
        if given.tzinfo:
            return (given.astimezone(now.tzinfo),)
        return (wall_clock(given.date(), given.time(), now.tzinfo),)
    rest, zone = split_zone(words)
    if zone and (zoned := _in_zone(rest, zone, now)):
        return zoned
    if found := re.fullmatch(r"(?:at )?(?:this|(?:the )?same) time (.+)", words):
        days = (now.date() + timedelta(7),) if found[1] == "next week" else _days(found[1], now)
        return tuple(wall_clock(day, time(now.hour, now.minute), now.tzinfo) for day in days)
    if found := re.fullmatch(rf"(?:(.+?) )??(?:by |at )?{END_OF_DAY}(?: (.+))?", words):
        return read_days(" ".join(filter(None, found.groups())) or "today", now.date())
    if shifted := _from_now(words, now) or _sum(words, now):
        return shifted
    if alone := read_days(words, now.date()) + _next_times(words, now):
        return alone
    for day_words, time_words in _splits(words):
        if (times := read_times(time_words)) and (days := _days(day_words, now)):
            return _combine(days, times, time_words, now)
    return _counted_from(words, now) or _with_weekday(words, now)


def _with_weekday(words: str, now: datetime) -> tuple[When, ...]:
    """ "Monday in 2 weeks" is in that week. In "Friday in 3 days" the two must agree."""
    found = re.fullmatch(
        rf"(?:on )?({WEEKDAY}) (in .+|.+ from (?:now|today))",
        re.sub(rf"^(.+) on ({WEEKDAY})$", r"\2 \1", words),
    )
    if not found:
        return ()
    weekday = DAY_NAMES.index(found[1][:3])
    return tuple(
        day + timedelta(weekday - day.weekday())
        for day in _from_now(found[2], now)
        if type(day) is date and (day.weekday() == weekday or re.search("we?e?k", found[2]))
    )


def _splits(words: str) -> Iterator[tuple[str, str]]:
    """Every run of words that could be the day, with the rest as the time."""
    each = words.split()
    for size in range(len(each) - 1, 0, -1):
        for start in range(len(each) - size + 1):
            yield (
                " ".join(each[start : start + size]),
                " ".join(each[:start] + each[start + size :]),
            )


def _days(words: str, now: datetime) -> tuple[date, ...]:
    # With a time, "May" is a person and "2 days" a length.
    if re.fullmatch(rf"(?:on )?{MONTH}", words) or read_length(words):
        return ()
    words = re.sub(r"^(?:by|of) | -$", "", words)
    days = read_days(words, now.date()) or _from_now(words, now) or _counted_from(words, now)
    days = days or _with_weekday(words, now)
    return tuple(day for day in days if not isinstance(day, datetime))


def _combine(
    days: Sequence[date], times: Sequence[time], time_words: str, now: datetime
) -> tuple[When, ...]:
    # Friday midnight, and one o'clock on Friday night, are on Saturday.
    overnight = "night" in time_words and times[0].hour < 5
    # In the small hours, "tonight" is the night that has begun.
    overnight = overnight and not (list(days) == [now.date()] and now.time() < times[0])
    options = [
        wall_clock(day + timedelta(overnight), at, now.tzinfo) for day in days for at in times
    ]
    if ahead := tuple(each for each in options if each.timestamp() > now.timestamp()):
        return ahead
    if list(days) == [now.date()] and re.fullmatch(PART, time_words):
        # "Tonight", said late in the evening, is what is left of today.
        return (now.date(),)
    return tuple(options)


def _next_times(words: str, now: datetime) -> tuple[When, ...]:
    times = read_times(words)
    if re.fullmatch(_MORNING_OR_EVENING, words) and times[0] <= now.time():
        # The morning's has gone, so it may be tonight's or tomorrow's.
        evening = times[0].replace(hour=times[0].hour + 12)
        times += (evening,) * (evening > now.time())
    options = []
    for at in times:
        today, tomorrow = (wall_clock(now.date() + timedelta(n), at, now.tzinfo) for n in (0, 1))
        options.append(today if today.timestamp() > now.timestamp() else tomorrow)
    return tuple(sorted(options))


def _from_now(words: str, now: datetime) -> tuple[When, ...]:
    found = re.fullmatch(
        r"(in |after |within |\+)?(?:about |around |the next )?(.+?)('?s?'? time"
        r"| from now| from today| later| hence| ago)?",
        words,
    )
    if not found:
        return ()
    amount = re.sub(r"'s?$", "", found[2])
    lengths = _lengths(amount, spoken=found[1] not in (None, "+") or bool(found[3]))
    sign = -1 if found[3] == " ago" else 1
    return tuple(shift(now if each.seconds else now.date(), each, sign, now) for each in lengths)


def _sum(words: str, now: datetime) -> tuple[When, ...]:
    """Taskwarrior's arithmetic: "now+3d", "eom-2d"."""
    found = re.fullmatch(r"(.+?) ?([+-]) ?(\d+[a-z]+|p\w+)", words)
    if not found or not (lengths := _lengths(found[3], spoken=False)):
        return ()
    sign = -1 if found[2] == "-" else 1
    return tuple(shift(base, each, sign, now) for base in _read(found[1], now) for each in lengths)


def _lengths(words: str, *, spoken: bool) -> list[Length]:
    # To Taskwarrior "3m" is three months; to everyone else it is three minutes.
    unclear = not spoken and re.fullmatch(r"(?:[1-9]|1[0-2])m", words)
    spellings = [words, f"{words}o"] if unclear else [words]
    return [length for each in spellings if (length := read_length(each))]


def shift(base: When, length: Length, sign: int, now: datetime) -> When:
    moved = base
    if length.months or length.days:
        moved += relativedelta(months=length.months * sign, days=length.days * sign)
    if not isinstance(moved, datetime):
        if not length.seconds:
            return moved
        moved = wall_clock(moved, time(0), now.tzinfo)
    return (moved.astimezone(UTC) + timedelta(seconds=length.seconds * sign)).astimezone(now.tzinfo)
