"""A Form as a modal, and what comes back when it is submitted."""

import json

from adapters.slack.api import Json
from adapters.slack.render import label
from harness.common.codec import to_json
from harness.messages.incoming import ButtonPress
from harness.messages.reply import Field, Form
from harness.messages.utf16 import utf16_length

MAX_VALUE_CHARS = 3000
MAX_OPTION_CHARS = 150
MAX_OPTIONS = 100


def fits_modal(form: Form) -> bool:
    """A value that had to be cut would be saved cut."""
    return all(
        utf16_length(field.value) <= MAX_VALUE_CHARS
        and len(_choices(field)) <= MAX_OPTIONS
        and all(utf16_length(choice) <= MAX_OPTION_CHARS for choice in _choices(field))
        for field in form.fields
    )


def modal_of(form: Form, tap: ButtonPress) -> Json:
    return {
        "type": "modal",
        "callback_id": "form",
        "private_metadata": to_json([tap.button, tap.thread]),
        "title": label(form.title, 24),
        "submit": label("Save", 24),
        "close": label("Cancel", 24),
        "blocks": [_input(field) for field in form.fields],
    }


def read_form(view: Json) -> tuple[str, str | None, dict[str, str]]:
    """The button that opened it, that button's thread, and each field's value."""
    button, thread = json.loads(view["private_metadata"])
    values = {
        name: (state.get("selected_option") or state).get("value") or ""
        for name, states in view["state"]["values"].items()
        for state in states.values()
    }
    return button, thread, values


def opening_values(view: Json) -> dict[str, str]:
    """A submission repeats the modal's blocks, so each modal tells what it opened with."""
    elements = {
        block["block_id"]: block["element"] for block in view["blocks"] if "element" in block
    }
    return {
        name: (element.get("initial_option") or {}).get("value")
        or element.get("initial_value")
        or ""
        for name, element in elements.items()
    }


def _choices(field: Field) -> list[str]:
    """The present value is always one. Slack has no empty option: the field is left blank."""
    choices = dict.fromkeys((*field.options, field.value)) if field.options else {}
    return [choice for choice in choices if choice]


def _input(field: Field) -> Json:
    element: Json
    if choices := _choices(field):
        options = {choice: {"text": label(choice, 75), "value": choice} for choice in choices}
        element = {"type": "static_select", "options": list(options.values())}
        initial: Json = {"initial_option": options.get(field.value)}
    else:
        element = {"type": "plain_text_input", "multiline": field.multiline or "\n" in field.value}
        initial = {"initial_value": field.value}
    return {
        "type": "input",
        "block_id": field.name,
        "label": label(field.label, 2000),
        "optional": not field.required,
        "element": {"action_id": field.name, **element, **(initial if field.value else {})},
        **({"hint": label(field.hint, 2000)} if field.hint else {}),
    }
