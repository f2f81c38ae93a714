"""A task from a message, without the model."""

import re
from dataclasses import dataclass
from datetime import tzinfo
from typing import Any

from harness.agent.forwards import MAX_TITLE_CHARS, title_from
from harness.common.clock import When
from harness.common.errors import CoachError
from harness.common.words import clip, one_line
from harness.dates.days import DateOrder
from harness.dates.lines import leading_date
from harness.dates.readings import DateQuestion, Speaker
from harness.features.tasks.quick_add import NO_TITLE, parse_task
from harness.messages.incoming import Remark, Thread
from harness.tasks.fields import MAX_TEXT_CHARS, TaskFields

MAX_READ_CHARS = 1000
DEADLINE = re.compile(r"(?i)\b(?:by|due(?: on| by)?|before|deadline(?: is)?):?\s+")
VAGUE = re.compile(r"[\d.,]+|(?:April|May|June|August),?")
"""A number or a name as often as a date: "fell by 12", "by May Chen"."""
LEAD = re.compile(r"(?i)^(?:please |can you )*(?:remind me to|add a task(?: to)?:?|todo:|task:) +")
POINTING = re.compile(
    r"(?i)\b(?:i|ll|m|ve|will|can|am|me|mine|my|list|please|ok|yes|sure|thanks|this|that|it|one"
    r"|these|those|them|take|taking|do|handle|got|own|add|make|track|look|pick|up|follow|remind"
    r"|on|at|to|of|for|into|about|a|as|is|care|task|todo|by)\b"
)
"""Words that alone, as in "I'll take this", do not say what is to be done."""
TALK = re.compile(
    r"(?is)(?:help|hi|hello|hey|thanks|thank you)\W*|(?:wh(?:at|en|ere|ich|o|y)|how)\b.*\?"
)
"""Said to the coach, with no task in it."""
REQUEST = re.compile(r"(?i)\?|\bplease\b")


@dataclass(frozen=True)
class PlainTask:
    fields: TaskFields
    doubt: str = ""
    """Why it has no date, though the person seems to have given one."""
    is_in_own_words: bool = False
    """The title is what they wrote to the coach, which may have been meant as talk."""


def plain_task(
    thread: Thread, zone: tzinfo, order: DateOrder | None, *, is_comment: bool, name: str = ""
) -> PlainTask | None:
    """Of other people's words only a deadline is read: no field, repeat or command."""

    def speaker(remark: Remark) -> Speaker:
        return Speaker(remark.at.astimezone(zone), order)

    subject = chosen = thread.remarks[thread.chosen]
    words, doubt = chosen.text, ""
    given: dict[str, Any] = {}
    is_in_own_words = False
    if is_comment:
        if TALK.fullmatch(words):
            return None
        words, given, doubt = _own_words(chosen.text, speaker(chosen))
        is_in_own_words = not _only_points(words)
        if not is_in_own_words:
            if thread.chosen:
                subject = _pointed_at(thread, name)
                words = subject.text
            elif thread.is_unread:
                words = f"Follow up on the thread in {thread.place or 'the chat'}"
            elif not chosen.text:
                return None
            else:
                words, is_in_own_words = words or chosen.text, True
    is_settled = "due" in given or doubt or (is_comment and subject is chosen)
    if not is_settled and (due := _deadline(subject.text, speaker(subject))):
        given["due"] = due.isoformat()
    title = title_from(words, subject.sender)
    is_cut = subject is chosen and len(" ".join(words.split())) > MAX_TITLE_CHARS
    notes = [
        *source_notes(thread, "" if subject.is_own else subject.sender),
        *([clip(chosen.text, MAX_TEXT_CHARS)] if is_cut else []),
    ]
    fields = TaskFields(**given | {"description": title, "notes": notes + given.get("notes", [])})
    return PlainTask(fields, doubt, is_in_own_words)


def source_notes(thread: Thread, asked_by: str = "") -> list[str]:
    """Who asked, and the link. `asked_by` counts only if someone of that name wrote there."""
    chosen = thread.remarks[thread.chosen]
    others = [each.sender for each in (chosen, *thread.remarks) if each.sender and not each.is_own]
    wanted = set(asked_by.casefold().lstrip("@").split())
    named = [name for name in others if wanted and wanted <= set(name.casefold().split())]
    where = f" in {thread.place}" if thread.place else ""
    who = [f"Asked by {one_line(name, 60)}{where}" for name in (named or others)[:1]]
    return [*who, thread.link]


def _pointed_at(thread: Thread, name: str) -> Remark:
    """What "this" is: the last thing that was asked of them by name, or else the opening."""
    addressed = re.compile(rf"@{re.escape(name)}(?!\w)")
    asked = (
        each
        for each in reversed(thread.remarks[: thread.chosen])
        if name and not each.is_own and addressed.search(each.text) and REQUEST.search(each.text)
    )
    return next(asked, thread.remarks[0])


def _own_words(words: str, speaker: Speaker) -> tuple[str, dict[str, Any], str]:
    """Read as /add reads them: the title, the other fields, and any doubt about those."""
    words = LEAD.sub("", " ".join(words.split()))
    if not words or len(words) > MAX_READ_CHARS:
        return words, {}, ""
    try:
        fields = parse_task(f"{words} -- {NO_TITLE}", speaker)
    except DateQuestion as question:
        doubt = f"I was unsure of “{question.phrase}”, so it has no date."
        rest = words.replace(question.phrase, "")
        return rest if _only_points(rest) else words, {}, doubt
    except CoachError as fault:
        return words, {}, f"I kept your words as they are. {fault}"
    return fields.pop("description").removesuffix(NO_TITLE).strip(" ,-"), fields, ""


def _only_points(words: str) -> bool:
    return not any(map(str.isalnum, POINTING.sub("", words)))


def _deadline(words: str, speaker: Speaker) -> When | None:
    """Only one that is plain: most dates in a message are not when something is due."""
    found = set()
    for lead in DEADLINE.finditer(words[:MAX_READ_CHARS]):
        rest = re.split(r"[?!;\n]|\.(?:\s|$)", words[lead.end() :], maxsplit=1)[0]
        try:
            if (phrase := leading_date(rest, speaker)) and not VAGUE.fullmatch(phrase):
                found.add(speaker.one_date(phrase).when)
        except CoachError:
            return None
    return found.pop() if len(found) == 1 else None
