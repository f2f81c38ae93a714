import re

from bot.wiring import declared_features


async def test_help_opens_with_five_commands_and_names_every_other_once(me):
    shown, commands = await me.says("/help"), declared_features().command_help
    named = re.findall(r"/([a-z]+)", shown.text)
    assert named[:5] == ["add", "today", "done", "remind", "tasks"]
    assert sorted(named) == sorted(commands) and len(shown.text) < 700

    read = shown.text
    for topic in shown.labels:
        await me.presses(topic, shown)
        read += shown.text
        await me.presses("Help", shown)
    assert [name for name, words in commands.items() if words not in read] == []
