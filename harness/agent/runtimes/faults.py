"""The model's faults in plain words. Its own error text is never passed on."""

import re

from harness.agent.runtimes.runtime import MAX_ROUNDS, ModelError, StartAfresh, TooLong

STILL_WORKS = "Commands and buttons still work."


class KeyRefused(ModelError):
    pass


class Unreachable(ModelError):
    pass


class Rejected(ModelError):
    """The endpoint does not accept something in the request."""


def too_many_rounds() -> ModelError:
    return ModelError(
        f"I stopped after {MAX_ROUNDS} steps without finishing.", remedy="Ask for less at a time."
    )


def broke_off() -> ModelError:
    return ModelError("The model's answer kept breaking off.", remedy=f"Try again. {STILL_WORKS}")


def unreachable() -> ModelError:
    return Unreachable("I could not reach the model in time.", remedy=f"Try again. {STILL_WORKS}")


def process_failed() -> ModelError:
    return ModelError(
        "The Agent SDK's process failed.",
        remedy=f"Try again; the owner can also unset COACH_RUNTIME. {STILL_WORKS}",
    )


def is_transient(status: int, detail: str) -> bool:
    """Whether the same request may work in a moment. 200 is an error inside a stream."""
    return (status in (200, 408, 409, 429) or status >= 500) and not _is_about_money(status, detail)


def reason_to_start_afresh(detail: str) -> StartAfresh | None:
    if re.search("prompt is too long|context size|request_too_large", detail, re.IGNORECASE):
        return TooLong()
    is_spoiled = re.search(r"different conversation|thinking\W+block", detail, re.IGNORECASE)
    return StartAfresh() if is_spoiled else None


def failed_afresh(reason: StartAfresh) -> ModelError:
    """A new conversation has fared no better."""
    if isinstance(reason, TooLong):
        return ModelError("That is too long for the model.", remedy="Send less at once.")
    return ModelError(
        "The model rejected this conversation, and a new one too.",
        remedy=f"Try again. {STILL_WORKS}",
    )


def fault_of(status: int, detail: str) -> ModelError:
    kind = ModelError
    if _is_about_money(status, detail):
        cause = "The model's account is out of credit or at its spending limit."
        if until := re.search(r"regain access on (\d{4}-\d\d-\d\d(?: at \d\d:\d\d UTC)?)", detail):
            cause = f"The model's account is at its spending limit until {until[1]}."
        remedy = "The owner can raise it in the Anthropic console."
    elif status in (401, 403):
        kind, cause = KeyRefused, "The model's API key was refused."
        remedy = "The owner can set a new one with `coach setup`."
    elif status == 404:
        cause = "The model was not found."
        remedy = "The owner should check COACH_MODEL and ANTHROPIC_BASE_URL."
    elif is_transient(status, detail):
        cause, remedy = "The model is busy or down at the moment.", "Try again shortly."
    else:
        kind, cause = Rejected, "The model rejected my request."
        remedy = "Send /new and try again. If that fails too, the owner can run `coach doctor`."
    return kind(cause, remedy=f"{remedy} {STILL_WORKS}")


def _is_about_money(status: int, detail: str) -> bool:
    signs = r"credit balance|spend(ing)?[ _]limit|usage[ _]limit|billing_error"
    return status == 402 or bool(re.search(signs, detail, re.IGNORECASE))
