"""Settings: `/set`, `/settings` and the model's tool, for whatever the features declare."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from pydantic import create_model

from harness.common.errors import CoachError
from harness.common.ids import SurfaceName
from harness.dispatch.commands import LEFT_OUT
from harness.dispatch.feature import Command, Feature, Registry, Undoer
from harness.dispatch.redraw import Redrawer
from harness.dispatch.request import Request
from harness.dispatch.tools import Arguments, Tool, Toolbox
from harness.features.settings import changes
from harness.features.settings.scopes import set_scope
from harness.features.settings.view import settings_list
from harness.inbox.lanes import Lanes
from harness.messages.reply import Reply, reply


def settings_feature(
    features: Registry, lanes: Lanes, redrawer: Redrawer, chats: Sequence[SurfaceName]
) -> Feature:
    """Made after the features that have settings, since the tool's schema names them."""

    async def command(request: Request, words: str) -> Reply:
        if not words:
            return settings_list(features.settings, request.actor)
        name, value = changes.split_name(features.settings, words)
        if name == "scope":
            return await set_scope(features, chats, lanes, redrawer, request, value)
        await changes.change_setting(features, request.database, request.actor, name, value)
        return reply()

    def without_secrets(words: str) -> str:
        """A name that is not known may be a secret setting's, mistyped, or the secret itself."""
        name, value = changes.split_name(features.settings, words)
        is_secret = {each.name: each.is_secret for each in features.settings} | {"scope": False}
        if name not in is_secret:
            return LEFT_OUT
        return f"{name} {LEFT_OUT}" if value and is_secret[name] else words

    return Feature(
        commands=[
            Command("settings", command, "Your settings", without_secrets=without_secrets),
            Command(
                "set", command, "Change a setting", "morning 08:30", without_secrets=without_secrets
            ),
        ],
        tools=[_tool(features)],
        undo=[Undoer(changes.KIND, partial(changes.undo, features), final_subject="scope")],
    )


def _tool(features: Registry) -> Tool:
    examples = {each.name: each.example for each in features.settings if each.for_model}

    async def run(box: Toolbox, asked: Any) -> str:
        if asked.name not in examples:
            raise CoachError("Only the person can change that setting, with /set.")
        return await changes.change_setting(
            features, box.database, box.actor, asked.name, asked.value
        )

    arguments = create_model("ChangeSetting", __base__=Arguments, name=str, value=str)
    listed = ", ".join(f"{name} {example}" for name, example in examples.items())
    advice = " ".join(each.advice for each in features.settings if each.advice)
    description = f"Names, with examples: {listed}. Most take off. {advice}"
    return Tool(
        "change_setting",
        description,
        arguments,
        run,
        "Changing a setting",
        changes.KIND,
    )
