"""The chat at a keyboard. An answer streams just above the prompt, which stays free for typing."""

from collections.abc import Callable, Mapping

from prompt_toolkit import ANSI, PromptSession
from prompt_toolkit.completion import DynamicCompleter, ThreadedCompleter, WordCompleter
from prompt_toolkit.patch_stdout import patch_stdout
from rich.console import Console

from adapters.terminal.client import Finder, Json, ServerClient
from adapters.terminal.screen import Screen

WELCOME = "Tell me what is on your plate, or try /help. A number presses its button; Ctrl-D leaves."
LEAVE = ("/quit", "/exit")


class InteractiveChat:
    def __init__(self, find: Finder, commands: Callable[[], Mapping[str, str]]) -> None:
        """`commands` gives each one's help. It is slow, so it waits for the first Tab."""
        self._screen = Screen(Console(force_terminal=True, soft_wrap=True))
        self._canvas = Console(force_terminal=True, color_system="standard")
        self.client = ServerClient(find, self._take, is_piped=False)
        self._session: PromptSession[str] = PromptSession(
            self._prompt,
            completer=ThreadedCompleter(DynamicCompleter(lambda: _completer(commands()))),
            complete_while_typing=False,
            reserve_space_for_menu=4,
            erase_when_done=True,
            interrupt_exception=_Interrupted,
        )

    async def run(self) -> None:
        self._screen.say(WELCOME)
        await self.client.connected.wait()
        with patch_stdout(raw=True):
            while (typed := await self._next_line()).strip().lower() not in LEAVE:
                if typed.strip():
                    self._screen.say(f"> {typed}", "bold")
                if message := self._screen.message_for(typed):
                    self.client.send(message)

    async def _next_line(self) -> str:
        try:
            return await self._session.prompt_async()
        except EOFError:
            return LEAVE[0]
        except _Interrupted:
            # Ctrl-C ends the nearest thing: the answer, the question, the typed line, the chat.
            if self.client.is_busy or self._screen.frame or self._screen.prompt_card:
                return "/cancel" if self.client.connected.is_set() else LEAVE[0]
            return "" if self._session.default_buffer.text else LEAVE[0]

    def _take(self, event: Json) -> None:
        self._screen.take(event)
        self._session.app.invalidate()

    def _prompt(self) -> ANSI:
        with self._canvas.capture() as drawn:
            if self._screen.frame:
                self._canvas.print(self._screen.frame)
        room = max(self._canvas.height - 8, 1)
        lead = "answer> " if self._screen.prompt_card else "> "
        return ANSI("\n".join([*drawn.get().splitlines()[-room:], lead]))


def _completer(commands: Mapping[str, str]) -> WordCompleter:
    purposes = {f"/{name}": purpose for name, purpose in commands.items()}
    return WordCompleter(list(purposes), meta_dict=purposes, sentence=True)


class _Interrupted(Exception):
    """In place of `KeyboardInterrupt`, which asyncio treats as the end of the program."""
