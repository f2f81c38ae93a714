"""What each button does, by the name of its action."""

from collections.abc import Awaitable, Callable
from functools import partial

from harness.chat import confirm_taps, live, memory_taps, task_forms, task_taps, views
from harness.chat.coach import Request
from harness.chat.commands import run_command
from harness.chat.results import Change, Notice, Result
from harness.lanes import inbox
from harness.messages.ids import CHAT_SURFACES
from harness.messages.reply import Action, reply, text


async def _show(request: Request, view: str, *args: str) -> Result:
    return await views.build(request.coach, request.actor, Action(view, args))


async def _turn(request: Request, view: str, *args: str) -> Result:
    drawn = await views.build(request.coach, request.actor, Action(view, args))
    return Change(lambda _: drawn)


async def _filter(request: Request, wanted: str) -> Result:
    """Turns the panel to it, and lists it here as well, since no chat app can jump to the panel."""
    listed = await _show(request, "list", wanted)
    if (account := request.arrival.account).surface in CHAT_SURFACES:
        await live.show_panel(request.coach, request.actor, account, Action("panel", (wanted,)))
    return listed


async def _open_memories(request: Request) -> Result:
    is_home = request.actor.surface == "slack"
    return await (_turn(request, "memories", "panel") if is_home else _show(request, "memories"))


async def _answer(request: Request, command: str, words: str) -> Result:
    """Runs a command again with its ambiguous date spelled out."""
    if not request.still_offers("answer"):
        return Notice("That has already been answered.")
    answered = await run_command(request, command, words)
    return Change(lambda _: answered)


async def _retry(request: Request, turn: str) -> Result:
    coach, person = request.coach, request.actor.person_id
    assert request.card is not None
    is_offered = request.still_offers("retry")
    await coach.lanes.wait_until_finished(person, turn)
    if not (is_offered and await request.write(lambda db, _: inbox.reopen(db, person, turn))):
        return Notice("That cannot be tried again. Send the message once more if you need to.")
    waiting = reply(text("Trying again…", style="aside"))
    await coach.outbox.revise({request.card.id: lambda _: waiting}, urgent=True)
    coach.lanes.wake(person, "talk")
    return None


ACTIONS: dict[str, Callable[..., Awaitable[Result]]] = {
    "show": _show,
    "turn": _turn,
    "filter": _filter,
    "open_memories": _open_memories,
    "answer": _answer,
    "retry": _retry,
    "status": task_taps.status,
    "menu": task_taps.menu,
    "snooze": task_taps.snooze,
    "move": task_taps.move,
    "move_to": task_taps.move_to,
    "put_off": task_taps.put_off,
    "break_down": task_taps.break_down,
    "plan_swap": partial(task_taps.plan_change, swap=True),
    "plan_drop": partial(task_taps.plan_change, swap=False),
    "plan_accept": task_taps.plan_accept,
    "remind_again": task_taps.remind_again,
    "cancel_reminder": task_taps.cancel_reminder,
    "undo": task_taps.undo,
    "confirm": confirm_taps.confirm,
    "dismiss": confirm_taps.dismiss,
    "add_task": task_forms.add_task,
    "edit_task": task_forms.edit_task,
    "add_memory": memory_taps.add_memory,
    "edit_memory": memory_taps.edit_memory,
    "retype_memory": memory_taps.retype_memory,
    "share_memory": memory_taps.share_memory,
    "delete_memory": memory_taps.delete_memory,
    "forget_everything": memory_taps.forget_everything,
    "forget_nothing": memory_taps.forget_nothing,
}
