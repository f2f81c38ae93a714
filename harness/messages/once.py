"""A Reply arranged for a phone, so that it names each task once."""

import re
from collections.abc import Iterable
from dataclasses import replace

from harness.common.words import quoted_title
from harness.messages.reply import (
    UNDO,
    Chip,
    Part,
    Receipt,
    ReceiptLine,
    Reply,
    Span,
    TaskCard,
    Text,
    extra,
)
from harness.messages.rows import mark_of, subject_of

MANY = 3
_LIST_ITEM = re.compile(r"(?:^|\n) *(\d+)\. [^\n]*$")


def named_once(whole: Reply) -> Reply:
    """A tap's receipt goes under its task and says "it". A new task's card joins its receipt."""
    cards = _numbered(whole)
    whole, cards = _numbered_in_prose(whole, cards)
    receipts = _with_one_undo([part for part in whole.parts if isinstance(part, Receipt)])
    in_prose = _in_prose(whole)
    under: dict[int, list[Part]] = {}
    rest: list[Part] = []
    for receipt in receipts:
        subjects = {line.subject for line in receipt.lines}
        at = next((at for at, card in cards.items() if subjects == {card.chip.uuid}), None)
        if at is not None and not cards[at].named_above:
            under.setdefault(at, []).append(_about_it(receipt, cards[at]))
        elif at is not None and (in_prose == subjects or (receipt.of_tap and len(cards) == 1)):
            rest.append(_about_it(receipt, cards[at]))
        elif any(card.number and card.chip.uuid in subjects for card in cards.values()):
            subject = "" if at is None else subject_of(cards[at])
            rest.append(replace(_by_number(receipt, cards.values()), subject=subject))
        else:
            chips = (card.chip for card in cards.values() if card.named_above)
            live = {str(chip.uuid): chip for chip in chips if chip.uuid not in in_prose}
            rest.append(receipt if receipt.of_tap else _with_chips(receipt, live))
    parts: list[Part] = []
    for at, part in enumerate(whole.parts):
        if isinstance(part, Receipt):
            parts, rest = parts + rest, []
        else:
            parts += [cards.get(at, part), *under.get(at, ())]
    return replace(whole, parts=tuple(parts))


def _in_prose(whole: Reply) -> set[str]:
    texts = (part for part in whole.parts if isinstance(part, Text))
    return {span.uuid for text in texts for span in text.spans if isinstance(span, Chip)}


def _numbered(whole: Reply) -> dict[int, TaskCard]:
    """The cards by their index. A number is the shortest way for a button to name its task."""
    cards = {at: part for at, part in enumerate(whole.parts) if isinstance(part, TaskCard)}
    if len(cards) < 2 or any(card.number for card in cards.values()):
        return cards
    if not any(card.named_above for card in cards.values()):
        if not all(card.buttons or card.chip.is_closed for card in cards.values()):
            return cards
        return {at: replace(card, number=n) for n, (at, card) in enumerate(cards.items(), 1)}
    # The model's own numbers serve, if its list gives each task one.
    numbers: dict[str, int] = {}
    for part in whole.parts:
        before = ""
        for span in part.spans if isinstance(part, Text) else ():
            if isinstance(span, Span):
                before += span.text
            elif item := _LIST_ITEM.search(before):
                numbers.setdefault(span.uuid, int(item[1]))
    given = [numbers.get(card.chip.uuid) for card in cards.values()]
    if None in given or len(set(given)) < len(given):
        return cards
    return {at: replace(card, number=numbers[card.chip.uuid]) for at, card in cards.items()}


def _numbered_in_prose(
    whole: Reply, cards: dict[int, TaskCard]
) -> tuple[Reply, dict[int, TaskCard]]:
    """Names on the buttons of so many tasks would say everything again."""
    in_prose = _in_prose(whole)
    is_bare = all(
        c.named_above and not c.number and c.chip.uuid in in_prose for c in cards.values()
    )
    if len(cards) < MANY or not is_bare:
        return whole, cards
    cards = {at: replace(card, number=n) for n, (at, card) in enumerate(cards.items(), 1)}
    marks = {card.chip.uuid: Span(f"({card.number}) ") for card in cards.values()}

    def marked(span: Span | Chip) -> list[Span | Chip]:
        mark = marks.pop(span.uuid, None) if isinstance(span, Chip) else None
        return [mark, span] if mark else [span]

    parts = (
        replace(part, spans=tuple(each for span in part.spans for each in marked(span)))
        if isinstance(part, Text)
        else part
        for part in whole.parts
    )
    return replace(whole, parts=tuple(parts)), cards


def _by_number(receipt: Receipt, cards: Iterable[TaskCard]) -> Receipt:
    numbered = {str(card.chip.uuid): card for card in cards if card.number}

    def shortened(line: ReceiptLine) -> ReceiptLine:
        card = numbered.get(line.subject)
        return line.naming(f"task {card.number}") if card else line

    return replace(receipt, lines=tuple(map(shortened, receipt.lines)))


def _with_one_undo(receipts: list[Receipt]) -> list[Receipt]:
    """The newest Undo is one tap. An older one on the same task waits until that is used."""
    kept: list[Receipt] = []
    undoable: list[set[str]] = []
    for receipt in reversed(receipts):
        undo = tuple(button for button in receipt.buttons if button.action.name == UNDO.name)
        offers = tuple(button for button in receipt.buttons if button not in undo)
        subjects = {line.subject for line in receipt.lines}
        if undo and "" not in subjects and subjects in undoable:
            if receipt.of_tap:
                continue
            receipt = replace(receipt, buttons=offers)
        elif undo and undoable and receipt.of_tap:
            receipt = replace(receipt, buttons=(*extra(*undo), *offers))
        undoable += [subjects] if undo else []
        kept.insert(0, receipt)
    return kept


def _about_it(receipt: Receipt, card: TaskCard) -> Receipt:
    lines = (line.naming("it") for line in receipt.lines)
    return replace(receipt, lines=tuple(lines), subject=subject_of(card))


def _with_chips(receipt: Receipt, chips: dict[str, Chip]) -> Part:
    """A chip stays up to date, which the receipt's own words do not."""

    def spans(line: ReceiptLine) -> list[Span | Chip]:
        lead = Span(f"\n{mark_of(line)} ")
        if not (chip := chips.get(line.subject)):
            return [lead, Span(line.text)]
        if line.title != quoted_title(chip.title):
            return [lead, Span(f"{line.text} Now "), chip]
        before, _, after = line.text.partition(line.title)
        return [lead, Span(before), chip, Span(after)]

    if len(receipt.lines) > len(chips) or not any(line.subject in chips for line in receipt.lines):
        return receipt
    first, *others = (span for line in receipt.lines for span in spans(line))
    assert isinstance(first, Span)
    return Text((Span(first.text.lstrip()), *others), "body", receipt.buttons)
