"""Joining accounts into one person, and signing in to the web page."""

from collections.abc import Callable
from functools import partial

from sqlalchemy import Connection

from harness.common.errors import CoachError
from harness.common.words import duration
from harness.dispatch.answers import is_newcomer
from harness.dispatch.feature import Command, Feature, Registry
from harness.dispatch.request import Request
from harness.features.accounts.joining import combine
from harness.messages.reply import Reply, Span, reply, text
from harness.people import admission, codes, directory
from harness.people.codes import BAD_CODE
from harness.people.person import Actor, Person
from harness.taskwarrior.filters import Filter

BOTH_SEE_ALL = "Both accounts will see all your tasks and memories, unless you set a scope."


def accounts_feature(features: Registry, sign_in_url: Callable[[str], str]) -> Feature:
    """`sign_in_url` gives the web page's address for a one-use code."""
    return Feature(
        commands=[
            Command("start", partial(start, features)),
            Command("link", partial(link, features), "Join another chat account", is_secret=True),
            Command("web", partial(web, sign_in_url), "Sign in to the web page", is_secret=True),
        ]
    )


async def start(features: Registry, request: Request, words: str) -> Reply:
    if codes.find_pairing_code(words):
        return await link(features, request, words)
    # A first message of any kind has the greeting added to its answer.
    if is_newcomer(request.actor, request.arrival.account):
        return reply()
    return reply(*(part for greet in features.greeting for part in greet(request.actor, reply())))


async def web(sign_in_url: Callable[[str], str], request: Request, _: str) -> Reply:
    request.require_unscoped("/web")
    code = await request.write(lambda db, who: codes.issue(db, who.person_id, "sign-in", who.now))
    url = sign_in_url(code)
    lifetime = duration(codes.LIFETIMES["sign-in"])
    return reply(text(f"This link signs you in once, within {lifetime}:\n", Span(url, url=url)))


async def link(features: Registry, request: Request, words: str) -> Reply:
    request.require_unscoped("/link")
    if words:
        return await _join(features, request, codes.find_pairing_code(words) or "")
    code = await request.write(lambda db, who: codes.issue(db, who.person_id, "join", who.now))
    lifetime = duration(codes.LIFETIMES["join"])
    return reply(
        text(
            "Send me ", Span(code, code=True), f" from your other chat account, within {lifetime}."
        ),
        text(BOTH_SEE_ALL, style="aside"),
    )


async def _join(features: Registry, request: Request, code: str) -> Reply:
    mine = request.actor.person

    def holder(db: Connection) -> Person | None:
        person = codes.holder(db, code, "join", request.actor.now)
        return directory.load(db, person) if person else None

    other = await request.database.read(holder)
    if other is None or not mine.has_chat_on(request.arrival.account.surface):
        raise CoachError(BAD_CODE, remedy="Send /link on one account, and its code from the other.")
    if other.id == mine.id:
        raise CoachError(
            "This account is already yours.", remedy="Send the code from the other one."
        )
    i_have_data = await _has_data(features, request, mine)
    if i_have_data and await _has_data(features, request, other):
        raise CoachError(
            "Both accounts already hold tasks (finished ones too), goals, memories or reminders, "
            "so I have not joined them.",
            remedy="The owner can `coach export` one side, then remove it with `coach people`.",
        )
    keep, empty = (mine, other) if i_have_data else (other, mine)

    known = [setting.preference for setting in features.settings]

    def join(db: Connection) -> None:
        if not codes.redeem(db, code, "join", request.actor.now):
            raise CoachError(BAD_CODE)
        combined, clashes = combine(known, keep.preferences, empty.preferences, request.actor.now)
        strict = (setting.preference for setting in features.settings if setting.must_agree)
        clashes += [p.key for p in strict if p.of(mine.preferences) != p.of(other.preferences)]
        if clashes:
            raise _differing(features, clashes, mine, other, request.actor)
        admission.merge(db, keep, empty, request.actor.now)
        directory.save_preferences(db, keep.id, combined, request.actor.now)

    await request.database.write(join)
    return reply(f"Joined. {BOTH_SEE_ALL}")


def _differing(
    features: Registry, fields: list[str], mine: Person, other: Person, actor: Actor
) -> CoachError:
    differences = [
        f"{setting.name} is {setting.shown(mine.preferences, actor)} here and "
        f"{setting.shown(other.preferences, actor)} there"
        for setting in features.settings
        if setting.preference.key in fields
    ]
    if "scopes" in fields:
        differences.append("each has another scope for the same surface")
    return CoachError(
        "I have not joined the accounts yet, since their settings differ:\n"
        + "".join(f"• {each}\n" for each in differences)
        + "Choose with /set on either account, so that they agree, then send the code again."
    )


async def _has_data(features: Registry, request: Request, person: Person) -> bool:
    them = Actor(person, None, request.actor.key, request.actor.clock)
    is_known = any((await request.database.read(partial(features.exported, actor=them))).values())
    if is_known or person.link:
        return True
    export = partial(request.tasks.lists.call, person)
    return bool(await export(lambda task: task.export(Filter("status.not:deleted"))))
