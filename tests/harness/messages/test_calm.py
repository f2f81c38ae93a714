import random
import re
from dataclasses import replace
from pathlib import Path

from harness.messages.pages import for_chat
from harness.messages.reply import Chip, Choices, Reply, TaskCard, extra
from tests.buttons import button
from tests.lived_in import move_in
from tests.standins.users import MORE


def count(label, message):
    return sum(label in each for each in message.labels)


def test_every_button_is_shown_or_behind_more_and_no_view_has_too_many():
    chance = random.Random(17)
    for _ in range(300):
        cards = [
            TaskCard(
                Chip(f"u{n}", f"Task {n}", "open"),
                (
                    *(
                        button(f"{n}.{at}", "do", str(n), str(at))
                        for at in range(chance.randrange(3))
                    ),
                    *extra(
                        *(
                            button(f"{n}+{at}", "x", str(n), str(at))
                            for at in range(chance.randrange(5))
                        )
                    ),
                ),
            )
            for n in range(chance.randrange(12))
        ]
        accept = button("Accept", "accept")
        whole = Reply((*cards, Choices((accept,))), max_buttons=chance.choice([12, 16]))
        shown, page, reached = for_chat(whole), 0, set()
        assert accept in shown.buttons()
        while True:
            labels = [each.label for each in shown.buttons()]
            assert len(labels) <= whole.max_buttons
            reached.update(labels)
            if MORE not in labels:
                break
            page += 1
            shown = for_chat(replace(whole, more=page))
        assert reached - {MORE, "‹ Back"} == {each.label for each in whole.buttons()}


async def test_the_lived_in_list_stays_calm_through_taps(user):
    await user.arrives()
    await move_in(user)
    plan = await user.says("/today")
    assert re.match(r"Plan for Tue 2 Mar · .*planned", plan.text)
    assert len(plan.labels) <= 12 and count("Done", plan) == 4
    assert count("Accept", plan) == count("Triage", plan) == count(MORE, plan) == 1
    assert count("Swap", plan) == 0 and count("Start", plan) + count("Stop", plan) == 4

    seen = plan.text
    await user.opens_more(plan)
    await user.presses("Back", plan)
    assert plan.text == seen

    await user.presses("Done", plan, 1)
    assert plan.text.count("Send the signed contract to Mei") == 1 and "Finished it." in plan
    assert len(plan.labels) <= 12 and count("Undo", plan) == 1 and count("Done", plan) == 4
    usual = plan.labels
    assert any("Swap" in label for label in await user.opens_more(plan))
    await user.presses("Back", plan)
    assert plan.labels == usual

    listed = await user.says("/tasks")
    assert re.search(r"\d+ just overdue, .* backlog", listed.text.partition("1. ")[0])
    assert count("Done", listed) == 10 and len(listed.labels) <= 16


async def test_an_added_task_is_named_once_and_stays_up_to_date(user):
    await user.arrives()
    added = await user.says("/add Review for Mei fri 3pm project:work pri:M")
    assert added.text == "✓ Added ⚪ Review for Mei, due Fri 5 Mar 15:00, medium priority, in work."
    assert len(added.labels) == 4

    await user.shell("1", "modify", "due:2027-03-09")
    await user.until(lambda: "due Tue 9 Mar" in added)


async def test_buttons_away_from_their_task_name_it(user, model):
    await user.arrives()
    first, second, third = await user.has("Call Sam", "Pay rent", "Tidy", priority="M")
    model.will_say(f'Either <task-ref uuid="{first}"/> or <task-ref uuid="{second}"/> will do.')
    answer = await user.says("what now?")
    assert answer.text == "Either ⚪ Call Sam or ⚪ Pay rent will do."
    assert answer.labels[2:] == ["✓ Done · Pay rent", "▶ Start · Pay rent", MORE]

    model.will_say(f'1. <task-ref uuid="{second}"/>\n2. <task-ref uuid="{first}"/>')
    ranked = await user.says("rank them")
    await user.presses("1. ✓ Done", ranked)
    assert await user.pending() == ["Call Sam", "Tidy"] and "Finished task 1." in ranked

    model.will_say(
        ", ".join(f'<task-ref uuid="{each}"/>' for each in (first, third, await user.has("Read")))
    )
    three = await user.says("and now?")
    assert "(2) ⚪ Tidy" in three and three.labels[2] == "2. ✓ Done"

    model.will_call("add_tasks", tasks=[{"description": f"Step {n}"} for n in range(11)])
    model.will_say(f'Begin with <task-ref uuid="{first}"/>.')
    many = await user.says("add these")
    assert "11 tasks added:" in many and many.labels[0] == "✓ Done · Call Sam"


async def test_the_readme_shows_a_real_conversation(me, model):
    readme = (Path(__file__).parents[3] / "README.md").read_text()
    await me.says("/help")
    await me.has({"description": "Write the RFC", "due": "2027-03-03", "estimate": "PT2H"})
    written = []

    async def say(words):
        message = await me.says(words)
        rows = {}
        for each in message.buttons:
            rows.setdefault(each.row, []).append(f"[{each.label}]")
        lines = [*filter(None, message.text.splitlines()), *map(" ".join, rows.values())]
        written.append(f"You:   {words}\nCoach: " + "\n       ".join(lines))

    model.will_call(
        "add_tasks", tasks=[{"description": "Send Mei the contract", "due": "2027-03-02T15:00"}]
    )
    model.will_say("Noted. It fits before the RFC.")
    await say("I owe Mei the contract by 3")
    await say("/today")
    assert "\n\n".join(written) in readme, "\n\n".join(written)
