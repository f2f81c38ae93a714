"""Joining accounts into one person, and signing in to the web page."""

from functools import partial

from sqlalchemy import Connection, select

from harness.chat.closing import is_newcomer
from harness.chat.coach import Request
from harness.chat.greeting import greeting
from harness.coaching.setting_words import SETTINGS, shown
from harness.messages.errors import CoachError
from harness.messages.ids import CHAT_SURFACES
from harness.messages.reply import Reply, Span, reply, text
from harness.messages.words import duration
from harness.people import admission, codes, directory
from harness.people.joining import combine
from harness.people.person import Actor, Person
from harness.store.tables import memories, reminders
from harness.tasks.filters import Filter

BAD_CODE = "That code is wrong, used or out of date."
BOTH_SEE_ALL = "Both accounts will see all your tasks and memories, unless you set a scope."


def require_no_wall(request: Request, command: str) -> None:
    if request.actor.scope.is_walled:
        raise CoachError(
            f"{command} would reach beyond this chat's scope.", remedy="Use your other surface."
        )


async def start(request: Request, words: str) -> Reply:
    if codes.find_pairing_code(words):
        return await link(request, words)
    # A first message of any kind has the greeting put before its answer.
    is_first = is_newcomer(request.actor, request.arrival.account)
    return reply() if is_first else reply(*greeting(request.actor))


async def web(request: Request, _: str) -> Reply:
    require_no_wall(request, "/web")
    code = await request.write(lambda db, who: codes.issue(db, who.person_id, "sign-in", who.now))
    url = request.coach.sign_in_url(code)
    lifetime = duration(codes.LIFETIMES["sign-in"])
    return reply(text(f"This link signs you in once, within {lifetime}:\n", Span(url, url=url)))


async def link(request: Request, words: str) -> Reply:
    require_no_wall(request, "/link")
    if words:
        return await _join(request, codes.find_pairing_code(words) or "")
    code = await request.write(lambda db, who: codes.issue(db, who.person_id, "join", who.now))
    lifetime = duration(codes.LIFETIMES["join"])
    return reply(
        text(
            "Send me ", Span(code, code=True), f" from your other chat account, within {lifetime}."
        ),
        BOTH_SEE_ALL,
    )


async def _join(request: Request, code: str) -> Reply:
    mine = request.actor.person

    def holder(db: Connection) -> Person | None:
        person = codes.holder(db, code, "join", request.actor.now)
        return directory.load(db, person) if person else None

    other = await request.coach.database.read(holder)
    if other is None or request.arrival.account.surface not in CHAT_SURFACES:
        raise CoachError(BAD_CODE, remedy="Send /link on one account, and its code from the other.")
    if other.id == mine.id:
        raise CoachError(
            "This account is already yours.", remedy="Send the code from the other one."
        )
    i_have_data = await _has_data(request, mine)
    if i_have_data and await _has_data(request, other):
        raise CoachError(
            "Both accounts already hold tasks, memories or reminders, so I have not joined them.",
            remedy="The owner can `coach export` one side, then remove it with `coach people`.",
        )
    keep, empty = (mine, other) if i_have_data else (other, mine)

    def join(db: Connection) -> None:
        if not codes.redeem(db, code, "join", request.actor.now):
            raise CoachError(BAD_CODE)
        combined, clashes = combine(keep.preferences, empty.preferences, request.actor.now)
        if clashes:
            raise _differing(clashes, mine, other, request.actor)
        admission.merge(db, keep, empty, request.actor.now)
        directory.save_preferences(db, keep.id, combined, request.actor.now)

    await request.coach.database.write(join)
    return reply(f"Joined. {BOTH_SEE_ALL}")


def _differing(fields: list[str], mine: Person, other: Person, actor: Actor) -> CoachError:
    differences = [
        f"{name} is {shown(name, mine.preferences, actor)} here and "
        f"{shown(name, other.preferences, actor)} there"
        for name, setting in SETTINGS.items()
        if setting.field in fields
    ]
    if "scopes" in fields:
        differences.append("each has another scope for the same surface")
    return CoachError(
        f"I have not joined the accounts yet, since their settings differ: "
        f"{'; '.join(differences)}.",
        remedy="Choose with /set on either account, so that they agree, then send the code again.",
    )


async def _has_data(request: Request, person: Person) -> bool:
    def has_rows(db: Connection) -> bool:
        owned = (select(t.c.id).where(t.c.person_id == person.id) for t in (memories, reminders))
        return any(db.scalar(query.limit(1)) for query in owned)

    is_known = await request.coach.database.read(has_rows)
    if is_known or person.link:
        return True
    export = partial(request.coach.tasks.lists.call, person)
    return bool(await export(lambda task: task.export(Filter("status.not:deleted"))))
