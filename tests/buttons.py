"""Buttons that no feature handles, for drawing."""

from harness.messages.reply import Action, Button


def button(label, name, *args, style="plain"):
    return Button(label, Action(name, args), style)
