"""Small pieces of English that many messages share."""

from datetime import MAXYEAR, date, datetime, timedelta

from harness.common.clock import When

MAX_TITLE_IN_SENTENCE = 80
PRIORITY_WORDS = {"H": "high", "M": "medium", "L": "low"}
PRIORITY_LETTERS = {"med": "M"} | {
    typed: letter for letter, word in PRIORITY_WORDS.items() for typed in (word, letter.lower())
}


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def one_line(text: str, length: int) -> str:
    return clip(" ".join(text.split()), length)


def sentence(words: str) -> str:
    """With a full stop, unless the person's own words at its end have one."""
    return words if words.endswith((".", "!", "?", "…", "。")) else f"{words}."


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def day_of(when: When, now: datetime) -> date:
    """The calendar day, where `now` is in the person's zone."""
    return when.astimezone(now.tzinfo).date() if isinstance(when, datetime) else when


def full_date(when: When, now: datetime) -> str:
    """ "Fri 6 Mar" or "Fri 6 Mar 15:00" in the zone of `now`, with the year if it is another."""
    if when.year == MAXYEAR:  # Where Taskwarrior keeps `someday`.
        return "someday"
    day = day_of(when, now)
    words = f"{day:%a} {day.day} {day:%b}" + (f" {day.year}" if day.year != now.year else "")
    return f"{words} {when.astimezone(now.tzinfo):%H:%M}" if isinstance(when, datetime) else words


def relative(when: When, now: datetime) -> str:
    """ "in 7 hours", "today" or "3 days ago"."""
    if when.year == MAXYEAR:
        return full_date(when, now)
    if isinstance(when, datetime) and abs(seconds := when.timestamp() - now.timestamp()) < 86400:
        minutes = round(abs(seconds) / 60)
        amount = count(minutes, "minute") if minutes < 90 else count(round(minutes / 60), "hour")
        return f"in {amount}" if seconds >= 0 else f"{amount} ago"
    days = (day_of(when, now) - now.date()).days
    named = {-1: "yesterday", 0: "today", 1: "tomorrow"}
    return named.get(days) or (f"in {days} days" if days > 0 else f"{-days} days ago")


def duration(length: timedelta) -> str:
    """ "1 h 30 min"."""
    hours, minutes = divmod(round(length.total_seconds() / 60), 60)
    if not hours:
        return f"{minutes} min"
    return f"{hours} h {minutes} min" if minutes else f"{hours} h"


def quoted_title(description: str) -> str:
    """A task's name in a sentence."""
    return f"“{one_line(description, MAX_TITLE_IN_SENTENCE)}”"


def priority_words(value: str) -> str:
    """ "high priority", or "priority 7" for a list's own value."""
    return f"{PRIORITY_WORDS[value]} priority" if value in PRIORITY_WORDS else f"priority {value}"


def and_more(total: int, shown: int) -> str:
    """ " and 3 more", or nothing if all were shown."""
    return f" and {total - shown:,} more" if total > shown else ""
