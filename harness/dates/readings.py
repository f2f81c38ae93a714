"""What a phrase can mean: a day, a time, a stretch of time or a repeat."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time, timedelta, tzinfo

from harness.common.clock import When
from harness.common.errors import CoachError
from harness.common.words import duration, full_date, one_line
from harness.dates.days import MONTH, ORDINAL, DateOrder, in_order, possible_orders, read_days
from harness.dates.lengths import Length, read_length
from harness.dates.repeats import REPEATING, read_rules
from harness.dates.rule_words import rule_in_words
from harness.dates.rules import Rule
from harness.dates.spelling import tidy, unreadable
from harness.dates.stored import SOMEDAY
from harness.dates.times import minutes_between, read_ranges
from harness.dates.when import DATE_EXAMPLES, read_when, shift, split_zone


@dataclass(frozen=True)
class Reading:
    when: When | None = None
    """A repeat's first. None for "no date"."""
    end: When | None = None
    rule: Rule | None = None
    order: DateOrder | None = None
    """Set where the reading depends on an order that the person has not given yet."""
    title: str = ""
    """The rest of the line."""
    phrase: str = ""
    doubt: str = ""
    """Why it has to be confirmed, even as the only reading."""

    @property
    def minutes(self) -> int | None:
        if isinstance(self.when, datetime) and isinstance(self.end, datetime):
            return round((self.end.timestamp() - self.when.timestamp()) / 60)
        return None

    def in_words(self, now: datetime) -> str:
        if self.when is None or self.when == SOMEDAY:
            return "Someday" if self.when else "No date"
        words = rule_in_words(self.rule) if self.rule else full_date(self.when, now)
        if self.rule and self.order:
            words += f", from {full_date(self.when, now)}"
        if isinstance(self.when, datetime) and isinstance(self.end, datetime):
            words += f" for {duration(self.end - self.when)}"
        return words


class DateQuestion(CoachError):
    """Nothing can be saved until the person picks one of the readings."""

    def __init__(
        self, line: str, phrase: str, readings: Sequence[Reading], doubt: str, now: datetime
    ) -> None:
        dated = " or ".join(each.in_words(now) for each in readings if each.when)
        about = f"“{one_line(phrase, 60)}”"
        if phrase != line:
            about += f" in “{one_line(line, 80)}”"
        super().__init__(
            f"{doubt} When is “{one_line(line, 80)}”?"
            if doubt
            else f"By {about}, do you mean {dated}?"
        )
        self.line, self.phrase, self.readings = line, phrase, tuple(readings)


@dataclass(frozen=True)
class Speaker:
    """What the meaning of a phrase depends on."""

    now: datetime
    order: DateOrder | None = None
    answers: Mapping[str, Mapping[str, Reading]] = field(default_factory=dict)
    """By line and phrase."""
    handed_over: Sequence[str] = ()
    """Lines that the model has been asked to deal with."""

    def answer(self, line: str, phrase: str) -> Reading | None:
        return self.answers.get(line, {}).get(phrase)

    def one_date(self, phrase: str, line: str | None = None) -> Reading:
        """For where nothing but a date is expected. Raises `DateQuestion` if it can be several."""
        line = line or phrase
        if answer := self.answer(line, phrase):
            return answer
        if not (readings := [each for each in read_phrase(phrase, self) if not each.rule]):
            raise unreadable(phrase, "a date", DATE_EXAMPLES)
        if len(readings) > 1:
            raise DateQuestion(line, phrase, readings, "", self.now)
        return readings[0]


def read_phrase(text: str, speaker: Speaker, usual: time | None = None) -> list[Reading]:
    """Everything that the whole of `text` can mean. A repeat with no time is at `usual`."""
    spellings = {in_order(text, order): order for order in possible_orders(speaker.order)}
    if len(spellings) == 1:
        return _read(next(iter(spellings)), speaker.now, usual)
    readings: list[Reading] = []
    faults = []
    for spelling, order in spellings.items():
        try:
            readings += [replace(each, order=order) for each in _read(spelling, speaker.now, usual)]
        except CoachError as fault:
            faults.append(fault)  # The weekday in "Thu 03/04" fits only one order.
    if faults and not readings:
        raise faults[0]
    return readings


def _read(text: str, now: datetime, usual: time | None) -> list[Reading]:
    words = tidy(text)
    if words in ("someday", "some day"):
        return [Reading(SOMEDAY)]
    rest, zone = split_zone(words)
    if zone and (rules := read_rules(rest, now.astimezone(zone), usual)):
        return [each for rule in rules for each in _repeat_from(zone, rule, now)]
    if rules := read_rules(text, now, usual):
        spans = next((ranges for _, ranges, _ in _ranges(words)), ())
        repeats = [_repeat(rule, spans, now) for rule in rules]
        if REPEATING.search(words.replace("of the month", "")):
            return repeats
        # "The end of the month" is this one's. "The 1st of the month" may be every one's.
        once = [Reading(when) for when in read_when(text, now)]
        is_edge = re.search(r"\b(?:end|start|beginning) of the month", words)
        return once if once and is_edge else once + repeats
    lasting = re.fullmatch(r"(.+) for (.+)", words)
    if lasting and (length := read_length(lasting[2])) and length == Length(0, 0, length.seconds):
        starts = (each for each in read_when(lasting[1], now) if isinstance(each, datetime))
        return [Reading(start, shift(start, length, 1, now)) for start in starts]
    for before, ranges, after in _ranges(words):
        if found := [
            Reading(start, _ended(start, each))
            for each in ranges
            for start in read_when(f"{before} {each[0]:%I:%M%p} {after}", now)
        ]:
            # "10 to noon" is two hours, or ten minutes to twelve.
            instants = read_when(text, now) if re.search(r"\d to (?:noon|midnight)", words) else ()
            return found + [Reading(when) for when in instants]
    return [Reading(when) for when in read_when(text, now)] or _day_range(words, now.date())


def _repeat(rule: Rule, ranges: Sequence[tuple[time, time]], now: datetime) -> Reading:
    first = rule.next_after(now)
    own = [each for each in ranges if each[:1] == rule.times and not rule.between]
    return Reading(first, _ended(first, own[0]) if own else None, rule)


def _repeat_from(zone: tzinfo, rule: Rule, now: datetime) -> list[Reading]:
    """A rule on another zone's clocks, put on the person's own, which is all that rules follow."""
    first = rule.next_after(now.astimezone(zone))
    if not isinstance(first, datetime) or rule.frequency == "MINUTELY":
        return []

    def ahead(moment: datetime) -> timedelta:
        here, there = (moment.astimezone(each).replace(tzinfo=None) for each in (now.tzinfo, zone))
        return here - there

    moved = [datetime.combine(rule.start, at) + ahead(first) for at in rule.times]
    days = moved[0].date() - rule.start
    # The day after the 30th, or after a second Tuesday, has no rule of its own.
    is_plain = rule.frequency == "DAILY" or (rule.frequency == "WEEKLY" and rule.interval == 1)
    if moved[0].date() != moved[-1].date() or (days and not is_plain):
        return []
    own = replace(
        rule,
        start=rule.start + days,
        until=rule.until and rule.until + days,
        times=tuple(each.time() for each in moved),
        weekdays=tuple(sorted((day + days.days) % 7 for day in rule.weekdays)),
    )
    year = (first + timedelta(weeks=n) for n in range(53))
    drifts = (day for day in year if ahead(day) != ahead(first))
    is_steady = not any(day.date() <= (rule.until or date.max) for day in drifts)
    doubt = "A repeat follows your own clock, so for part of the year it will be off that zone's."
    return [Reading(own.next_after(now), rule=own, doubt="" if is_steady else doubt)]


def _ended(start: When | None, hours: tuple[time, time]) -> datetime | None:
    if not isinstance(start, datetime):
        return None
    return start + timedelta(minutes=minutes_between(*hours))


def _ranges(words: str) -> Iterator[tuple[str, tuple[tuple[time, time], ...], str]]:
    """Each run of words that is a range of times, longest first, with the words around it."""
    each = words.split()
    if not re.search(r"-|\b(?:to|till?|until|between)\b", words):
        return
    for size in range(min(len(each), 9), 0, -1):
        for start in range(len(each) - size + 1):
            run = " ".join(each[start : start + size])
            after = " ".join(each[start + size :])
            # In "until 1 June" the 1 is a day.
            is_other = _is_minutes_to(run, follows_at="at" in each) or re.match(MONTH, after)
            if not is_other and (ranges := read_ranges(run)):
                yield " ".join(each[:start]), ranges, after


def _is_minutes_to(words: str, *, follows_at: bool) -> bool:
    """ "At 10 to 4" is no range, nor is "15 to noon", which would be on two kinds of clock."""
    found = re.fullmatch(
        r"(?:at )?(5|10|15|20|25) to (?:(?:1[0-2]|[1-9]) ?([ap]m)?|(noon)|midnight)", words
    )
    return bool(found and (follows_at or (int(found[1]) > 12 and (found[2] or found[3]))))


def _day_range(words: str, today: date) -> list[Reading]:
    found = re.fullmatch(r"between (.+) and (.+)", words) or re.fullmatch(
        r"(?:from |on )?(?:the )?(.+?)(?: (?:to|till?|until|through|-) |-)(?:the )?(.+)", words
    )
    if not found:
        return []
    first, last = found.groups()
    number = rf"\d\d?{ORDINAL}?"
    if re.fullmatch(number, first) and (
        month := re.search(rf"{MONTH}.*?(?: \d{{4}})?(?= |$)", last)
    ):
        first = f"{first} {month[0]}"
    elif re.fullmatch(rf"{number}(?: \d{{4}})?", last) and (month := re.search(MONTH, first)):
        last = f"{month[0]} {last}"
    if (year := re.search(r" \d{4}$", last)) and not re.search(r"\d{4}", first):
        first += year[0]
    if re.fullmatch(rf"[\d.]+|{MONTH}", first):
        return []
    return [
        Reading(start, end)
        for start in read_days(first, today)
        for end in read_days(last, start)[:1]
        if end > start
    ]
