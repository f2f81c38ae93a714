"""The handlers of the buttons that every feature shares."""

from dataclasses import replace
from functools import partial

from harness.common.ids import TaskId
from harness.dispatch.commands import (
    COMPLETE_COMMAND,
    RERUN_COMMAND,
    complete_command,
    rerun_command,
)
from harness.dispatch.feature import Feature, Handler, Registry, on
from harness.dispatch.request import CardEdit, Request, Result
from harness.messages.more import MORE
from harness.messages.navigation import MENU, SHOW, TURN_PAGE, with_menu
from harness.messages.reply import Action


def navigation_feature(features: Registry) -> Feature:
    async def show(request: Request, view: str, *args: str) -> Result:
        return await features.build(request.actor, Action(view, args))

    async def turn_page(request: Request, view: str, *args: str) -> Result:
        drawn = await features.build(request.actor, Action(view, args))
        return CardEdit(lambda _: drawn)

    async def menu(_: Request, name: str, uuid: TaskId) -> Result:
        return CardEdit(partial(with_menu, uuid, name))

    async def more(_: Request, page: str) -> Result:
        return CardEdit(lambda shown: replace(shown, more=int(page)))

    return Feature(
        actions=[
            Handler(SHOW.name, show),
            Handler(TURN_PAGE.name, turn_page),
            on(MENU, menu),
            on(COMPLETE_COMMAND, partial(complete_command, features)),
            on(MORE, more),
            on(RERUN_COMMAND, partial(rerun_command, features)),
        ]
    )
