"""One person's way through every command, button, panel and review, timing each step."""

from collections import defaultdict
from collections.abc import Awaitable, Callable

from benchmarks.rig import Rig
from benchmarks.timing import Wanted, lag, turn
from bot.platforms import CHATS
from tests.standins import Message, Sent, State, User

SETTLED_SECONDS = 0.03


class Tour:
    """Each step names what it should bring, so that a quick error is never taken for speed."""

    def __init__(self, rig: Rig, user: User) -> None:
        self.rig = rig
        self.user = user
        self.times: defaultdict[str, list[float]] = defaultdict(list)

    async def walk(self, word: str) -> None:
        """`word` is in no task or memory yet."""
        await self._commands()
        await self._lists(word)
        await self._plan(word)
        await self._week(word)
        await self._work(word)
        await self._review()
        await self._panel(word)
        await self._reminders(word)
        await self._memories(word)
        await self._conversation(word)
        await self._types("/search {}", "looked for", word)

    async def _commands(self) -> None:
        await self._types("/help", "Today's plan")
        if self.user.platform in (chat.name for chat in CHATS):
            await self._types("/start", "coach")
        await self._types("/settings", "Time zone")
        await self._types("/set lead 45m", "45 min")
        await self._types("/undo", "Und")
        await self._types("/usage", "Today: $")
        await self._types("/link", "other chat account")
        await self._types("/web", "signs you in")
        await self._types("/cancel", "not working")
        await self._types("/new", "new conversation")

    async def _lists(self, word: str) -> None:
        await self._types("/tasks project:work", "project:work")
        listed = await self._types("/tasks", "Page 1")
        await self._taps("list", "Next", listed, "Page 2")
        await self._taps("list", "Start", listed, "Started")
        await self._taps("list", "Stop", listed, "Stopped")
        await self._tries("list", "Done", listed)
        await self._types("/add {} today 11pm", "Added", word)
        found = await self._types("/tasks /{}/", "1 task", word)
        details = await self._taps("list", "Details", found, "Added:")
        await self._taps("details", "Move", details, "Pick a date")
        await self._taps("details", "Back", details, "Edit")
        await self._taps("details", "Move", details, "Pick a date")
        await self._taps("details", "Next week", details, "Moved")
        await self._fills("details", "Edit", details, f"{word} again", "again")
        await self._types("/done {} again", "Finished", word)

    async def _plan(self, word: str) -> None:
        # With nothing due, a plan may have no task to tap.
        await self._types("/add {} due:today", "Added", word)
        plan = await self._types("/today", "Plan for")
        for label in ("Swap", "Drop", "Done"):
            await self._tries("plan", label, plan)
        if "Accept the plan" in plan.labels:
            await self._taps("plan", "Accept", plan, "Good")

    async def _week(self, word: str) -> None:
        await self._types("/add {} draft in 20 days", "Added", word)
        await self._types("/tomorrow", "Plan for")
        week = await self._types("/week", "Accept the week")
        await self._taps("week", "Accept the week", week, "Undo")
        await self._types("/undo", "Und", name="`/undo` of a week")
        await self._types("/week next", "The week after")
        await self._types("/pin {} draft tomorrow 10:00", "Pinned", word)

    async def _work(self, word: str) -> None:
        await self._types("/log 1h {} draft", "Logged", word)
        await self._types("/goals {} 3 times a week", "Set the goal", word)
        goals = await self._types("/goals", "Your goals")
        await self._taps("goals", "Log one", goals, "1 of 3")
        figures = await self._types("/stats", "Your figures")
        await self._taps("figures", "All time", figures, "Your figures")
        await self._types("/waiting Jonas {}", "waiting for Jonas", word[::-1])
        await self._types("/waiting", "Jonas")
        await self._types("/add {} ferns every monday", "repeats every Mon", word)
        await self._types("/triage", "to go")

    async def _review(self) -> None:
        week = await self._types("/review", "Your week")
        triage = await self._taps("review", "Triage", week, "to go")
        await self._taps("review", "Keep", triage, _differs_from(triage))

    async def _panel(self, word: str) -> None:
        if self.user.platform == "slack":
            await self.user.opens_home()
            panel = await self.user.until(lambda: self.user.home)
        else:
            panel = await self._types("/panel", "Your tasks")
        await self._taps("panel", "Next", panel, "Page 2")
        await self._taps("panel", "work", panel, "Your tasks · work")
        await self._taps("panel", "All", panel, "Page 1")
        await self._tries("panel", "Done", panel)
        await self._fills("panel", "Add a task", panel, f"{word} anew", "Added")

    async def _reminders(self, word: str) -> None:
        await self._types("/remind in 3 hours {}", "Set a reminder", word)
        listed = await self._types("/remind", word)
        await self._taps("reminders", "Cancel", listed, "Undo")

    async def _memories(self, word: str) -> None:
        await self._types("/memory add I like {}", "Remembered", word)
        listed = await self._types("/memory", word)
        await self._fills("memory", "Edit", listed, f"I love {word}", "I love")
        question = await self._taps("memory", "Type", listed, "Which type")
        await self._taps("memory", "Vision", question, "vision")
        await self._taps("memory", "Delete", listed, lambda state: not _offers(state, "Delete"))
        question = await self._types("/forget", "Confirm")
        await self._taps("/forget", "Confirm", question, "Erased")

    async def _conversation(self, word: str) -> None:
        await self._says("a conversation's first message", f"Hello, {word}.")
        await self._says("a later message", f"Go on, {word}.")
        self.rig.model.will_call("add_tasks", tasks=[{"description": f"Ask about {word}"}])
        await self._says("a message that adds a task", f"I added {word}.")
        self.rig.model.will_call("find_tasks", filter="project:home")
        await self._says("a message that searches", f"I looked for {word}.")

    async def _types(self, command: str, wanted: Wanted, word: str = "", name: str = "") -> Message:
        name = name or f"`{command.format('WORDS')}`"
        return await self._step(name, self.user.sends(command.format(word)), wanted)

    async def _taps(self, place: str, label: str, on: Message, wanted: Wanted) -> Message:
        tap = self.user.taps(label, on=on, wait=False)
        return await self._step(f"{place}: {label}", tap, wanted, on)

    async def _tries(self, place: str, label: str, on: Message) -> None:
        """Takes the change back, so that rounds do not use a short list up."""
        differs = _differs_from(on)
        await self._taps(place, label, on, lambda s: differs(s) and _offers(s, "Undo"))
        undo = self.user.taps("Undo", on=on, wait=False)
        await self._step(f"{place}: Undo of {label}", undo, _differs_from(on), on)

    async def _fills(self, place: str, label: str, on: Message, words: str, wanted: str) -> None:
        """Opens a form and submits it; or, where there are none, replies to the question."""
        asked = await self._taps(place, label, on, lambda state: state.message is not on)
        if asked in getattr(self.user, "modals", ()):
            answer = self.user.submits_modal(
                {"text" if place == "memory" else "description": words}
            )
        else:
            answer = self.user.sends(words, reply_to=asked)
        await self._step(f"{place}: {label}, filled in", answer, wanted, on)

    async def _says(self, name: str, answer: str) -> None:
        await self.rig.quiet(SETTLED_SECONDS)
        taken = await turn(self.rig, "Help me with this.", answer, self.user)
        self.times[name].append(taken.to_answer)

    async def _step(
        self, name: str, action: Awaitable[Sent], wanted: Wanted, on: Message | None = None
    ) -> Message:
        await self.rig.quiet(SETTLED_SECONDS)
        taken, message = await lag(self.user, action, wanted, on)
        self.times[name].append(taken)
        return message


def _differs_from(message: Message) -> Callable[[State], bool]:
    was = message.text
    return lambda state: state.message is message and state.text != was


def _offers(state: State, label: str) -> bool:
    return any(label in each for each in state.labels)
