from datetime import timedelta

import pytest

from harness.features.capture.plain import plain_task, source_notes
from harness.messages.incoming import Remark, Thread
from tests.world import BERLIN, START

ASKED = Remark("Review the deck by Friday?", "Dana Lee", START)


def after(opening, words, **more):
    remarks = (*opening, Remark(words, "Sam", START, is_own=True))
    thread = Thread(remarks, len(opening), "https://a.example", "#ops", **more)
    return plain_task(thread, BERLIN, None, is_comment=True, name="Sam")


@pytest.mark.parametrize(
    ("words", "title", "due"),
    [
        ("I'll take this, by Thursday", ASKED.text, "2027-03-04"),
        ("by Thursday", ASKED.text, "2027-03-04"),
        ("tomorrow", ASKED.text, "2027-03-03"),
        ("", ASKED.text, "2027-03-05"),
        ("on it", ASKED.text, "2027-03-05"),
        ("send Dana the figures tomorrow", "send Dana the figures", "2027-03-03"),
        ("call the printer", "call the printer", None),
        ("remind me to call Bo tomorrow", "call Bo", "2027-03-03"),
        ("email Bo that report", "email Bo that report", None),
        ("mine, 3/4", ASKED.text, None),
    ],
)
def test_a_mention_gives_a_title_that_stands_alone_and_its_date(words, title, due):
    made = after([ASKED], words)

    assert (made.fields.description, made.fields.due) == (title, due)
    assert made.fields.notes == ["Asked by Dana Lee in #ops", "https://a.example"]
    assert bool(made.doubt) == ("3/4" in words)


@pytest.mark.parametrize("words", ["thanks!", "help", "What's on my list?"])
def test_talk_makes_no_task(words):
    assert after([ASKED], words) is None


def test_their_own_words_give_fields_as_in_add():
    taken = after([ASKED], "I'll take this, Thursday project:work +next").fields
    repeated = after([ASKED], "check the logs every Friday").fields

    assert (taken.description, taken.project, taken.tags) == (ASKED.text, "work", ["next"])
    assert (repeated.description, repeated.due) == ("check the logs", "2027-03-05")
    assert repeated.recur


def test_this_is_the_last_thing_that_was_asked_of_them_by_name():
    said = ("@Sam can you send the invoice?", "@Samira the docs, please", "thanks @Sam")
    made = after([ASKED, *(Remark(each, "Bo Ek", START) for each in said)], "on it").fields

    assert (made.description, made.notes[0]) == (said[0], "Asked by Bo Ek in #ops")


def test_a_mention_with_nothing_to_go_by_says_what_it_can():
    assert after([], "") is None
    unread = after([], "I'll take this, by Thursday", is_unread=True).fields
    assert (unread.description, unread.due) == ("Follow up on the thread in #ops", "2027-03-04")


@pytest.mark.parametrize(
    ("words", "due"),
    [
        ("Please sign by tomorrow, thanks", "2027-03-02"),
        ("Slides are due Friday.", "2027-03-05"),
        ("Disk full at 03:12 on Monday", None),
        ("Sales fell by 12", None),
        ("Reported by May Chen", None),
        ("Draft by Thursday, final by Friday", None),
        ("/forget it due:tomorrow +x project:home every day", None),
    ],
)
def test_of_anothers_words_only_a_plain_deadline_is_read_from_when_they_wrote(words, due):
    thread = Thread((Remark(words, "Dana", START - timedelta(days=1)),), 0, "https://a.example")
    fields = plain_task(thread, BERLIN, None, is_comment=False).fields

    assert (fields.description, fields.due) == (words, due)
    assert not (fields.tags or fields.project or fields.recur)


def test_who_asked_is_someone_who_wrote_in_the_thread():
    thread = Thread((ASKED, Remark("Me too", "Bo Ek", START)), 0, "https://a.example")

    assert [source_notes(thread, name)[0] for name in ("bo", "The CEO")] == [
        "Asked by Bo Ek",
        "Asked by Dana Lee",
    ]
