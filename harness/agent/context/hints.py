"""How to read an element that few turns have. In the prompt, every turn would pay for these."""

from collections.abc import Iterator

from harness.agent.context.markup import element

HINTS = {
    "replying-to": '"It" and "the first one" refer to this.',
    "highlighted": '"This" refers to these words.',
    "sent-earlier": "Dates in the message count from its sending.",
    "correction": "It replaces a message: amend what you did, without doing it twice.",
    "their-name": "From notes sent alone, add this person's action items, or ask which are theirs.",
    "unread": "Never guess at what it holds.",
}


def hints_for(*texts: str) -> Iterator[str]:
    for name, hint in HINTS.items():
        if any(f"<{name}" in text for text in texts):
            yield element("hint", hint, on=name)
