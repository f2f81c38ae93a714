"""The task list beside the page, in real Chromium."""

from playwright.async_api import expect

DESK = {"viewport": {"width": 1280, "height": 800}}


def listed(page, group=None):
    return page.locator(f"[data-group={group}] .title" if group else "#task-list .title")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def sidecar(page):
    return page.locator("#sidecar")


async def test_a_long_list_is_grouped_folded_searched_and_kept_on_reload(world, tabs):
    await world.telegram.has(
        *({"description": f"Stale {n}", "due": "2027-01-05"} for n in range(12)),
        *({"description": f"Idea {n}", "project": "home"} for n in range(60)),
        {"description": "Report", "due": "2027-03-02", "project": "work"},
        {"description": "Call", "due": "2027-03-02T15:00", "project": "work.sales"},
        {"description": "Sand", "due": "2027-03-05", "project": "workshop"},
    )
    page = await tabs(**DESK)
    side, search = sidecar(page), page.locator("#task-filter")
    headings = ["Overdue 12", "Today 2", "Upcoming 1", "Later 60"]
    await expect(side.locator("h2")).to_have_text(headings)
    await expect(listed(page, "Today")).to_have_text(["Call", "Report"])
    await expect(listed(page)).to_have_count(5 + 3 + 12)
    await expect(side.locator(".task").nth(11)).to_be_in_viewport(ratio=1)

    await button(side, "work").click()
    await expect(listed(page)).to_have_text(["Call", "Report"])
    await button(side, "All").click()
    await search.press_sequentially("repo")
    await expect(listed(page)).to_have_text(["Report"])
    async with page.expect_response(lambda response: response.status == 400):
        await search.fill("(project:work or")
    await expect(listed(page)).to_have_text(["Report"])
    await expect(page.locator("#task-fault")).to_be_hidden()
    await search.press("Enter")
    await expect(page.locator("#task-fault")).to_be_visible()

    await search.fill("idea")
    await expect(listed(page)).to_have_count(50)
    for _ in range(5):  # The list of keys, the shortcuts, the list, Previous and Next.
        await page.keyboard.press("Tab")
    await expect(button(side, "Next ›")).to_be_focused()
    await page.keyboard.press("Enter")
    await expect(listed(page)).to_have_count(10)
    await page.reload()
    await expect(search).to_have_value("idea")
    await expect(page.locator("#task-page")).to_have_text("2 of 2")

    await button(side, "All").click()
    await button(side, "Show 7 more: Overdue").click()
    await expect(listed(page, "Overdue")).to_have_count(12)


async def test_a_second_click_or_enter_never_reaches_another_task(world, tabs):
    days = {"One": "2027-03-03", "Two": "2027-03-04", "Three": "2027-03-05"}
    await world.telegram.has(*({"description": name, "due": due} for name, due in days.items()))
    page = await tabs(**DESK)
    side, rows = sidecar(page), page.locator("#task-list .task")
    await expect(listed(page)).to_have_text(list(days))
    place = await rows.nth(1).bounding_box()
    await button(side, "Done: One").click()
    await expect(rows.first).to_have_attribute("data-state", "done")
    await page.mouse.down()
    await page.mouse.up()
    await world.telegram.shell("add", "Urgent", "due:2027-03-01")
    await expect(listed(page)).to_have_text([*days, "Urgent"])
    assert await rows.nth(1).bounding_box() == place
    await page.mouse.move(0, 0)
    await expect(listed(page)).to_have_text(["Urgent", "Two", "Three"])

    await button(side, "Start: Three").press("Enter")
    await expect(listed(page, "Today")).to_have_text(["Three"])
    await expect(button(side, "Stop: Three")).to_be_focused()
    await page.keyboard.press("Enter")
    await expect(button(side, "Start: Three")).to_be_focused()
    await page.keyboard.press("ArrowUp")
    await expect(button(side, "Start: Two")).to_be_focused()

    await page.get_by_label("Message").fill("/tasks")
    await page.keyboard.press("Enter")
    await page.locator("#messages").get_by_role("button", name="Start").last.press("Enter")
    await expect(listed(page, "Today")).to_have_text(["Three"])
    await expect(page.locator("#messages").get_by_role("button", name="Stop")).to_be_focused()
    await page.keyboard.press("Enter")
    await expect(listed(page, "Today")).to_have_count(0)
    assert await world.telegram.pending() == ["Three", "Two", "Urgent"]
    assert await world.telegram.tasks("+ACTIVE") == []


async def test_a_form_stays_open_with_its_question_or_refusal_under_the_field(world, tabs):
    uuid = await world.telegram.has({"description": "Call", "tags": ["phone"], "project": "home"})
    page = await tabs(**DESK)
    dialog = page.get_by_role("dialog")
    await listed(page).click()
    await expect(dialog.locator("[data-field=project] option")).to_have_attribute("value", "home")
    typed = {"Task": "Call Sam", "Due": "tomorrow at 7", "Project": "work", "Tags": "a:b"}
    for label, value in typed.items():
        await dialog.get_by_label(label, exact=True).fill(value)
    await button(dialog, "Save").click()
    await dialog.locator("[data-field=due]").get_by_role("button", name="19:00").click()
    await expect(dialog.locator("[data-field=tags] .fault")).to_contain_text("cannot be a tag")
    for label, value in typed.items():
        await expect(dialog.get_by_label(label, exact=True)).to_have_value(value)
    await dialog.get_by_label("Tags").fill("phone -phone desk")
    await dialog.get_by_label("Due").fill("blursday 15:00")
    await page.keyboard.press("Enter")
    await expect(dialog.locator("[data-field=due] .fault")).to_contain_text("blursday")
    await dialog.get_by_label("Pick a day").fill("2027-03-09")
    await button(dialog, "Save").click()
    await expect(dialog).to_be_hidden()
    saved = await world.telegram.task(uuid)
    assert (saved["description"], saved["project"]) == ("Call Sam", "work")
    assert (saved["due"], saved["tags"]) == ("20270309T140000Z", ["desk"])

    await page.evaluate(
        "uuid => import('/static/server.js').then(m => m.emit({type: 'open_task', uuid}))", uuid
    )
    await button(dialog, "Delete").click()
    await expect(page.get_by_text("Your list is clear")).to_be_visible()

    new = page.get_by_label("New task")
    await new.fill("Gym tomorrow at 7")
    await new.press("Enter")
    await page.locator("#task-add").get_by_role("button", name="07:00").click()
    await expect(listed(page)).to_have_text(["Gym"])
    await expect(new).to_have_value("")

    await page.get_by_label("Message").fill("/tasks")
    await page.keyboard.press("Enter")
    chat = page.locator("#messages")
    await button(chat, "Details").last.click()
    await button(chat, "Edit").last.click()
    await dialog.get_by_label("Due").fill("never ever")
    await button(dialog, "Save").click()
    await expect(dialog.locator("[data-field=due] .fault")).to_contain_text("never ever")
    await dialog.get_by_label("Due").fill("")
    await button(dialog, "Save").click()
    await expect(dialog).to_be_hidden()
    await expect(listed(page, "Later")).to_have_text(["Gym"])


async def test_tasks_selected_by_keyboard_change_together_and_one_undo_restores_them(world, tabs):
    timed, whole_day, _ = await world.telegram.has(
        {"description": "One", "due": "2027-03-02T15:00", "tags": ["old"]},
        {"description": "Two", "due": "2027-03-02"},
        "Three",
    )
    page = await tabs(**DESK)
    dialog, bar = page.get_by_role("dialog"), page.locator("#task-selection")
    await expect(listed(page)).to_have_count(3)
    await page.get_by_label("Message").press("Escape")
    await page.keyboard.press("?")
    await expect(dialog).to_contain_text("Select the task")
    await page.keyboard.press("Escape")
    await page.keyboard.type("jxjjkx")
    await expect(bar).to_contain_text("2 selected")
    await button(bar, "Change…").click()
    await dialog.get_by_label("Due").fill("friday")
    await dialog.get_by_label("Tags").fill("new -old")
    await page.keyboard.press("Enter")
    await expect(listed(page, "Upcoming")).to_have_text(["One", "Two"])
    changed = [await world.telegram.task(uuid) for uuid in (timed, whole_day)]
    assert [task["due"] for task in changed] == ["20270305T140000Z", "20270304T230000Z"]
    assert [task["tags"] for task in changed] == [["new"], ["new"]]
    await button(page.locator("#messages"), "Undo").click()
    await page.mouse.move(0, 0)
    await expect(listed(page, "Today")).to_have_text(["One", "Two"])

    await page.get_by_label("Select: One").click()
    await listed(page).last.click(modifiers=["Shift"])
    await button(bar, "Done").click()
    await expect(page.get_by_text("Your list is clear")).to_be_visible()
    await page.keyboard.press("/")
    await expect(page.locator("#task-filter")).to_be_focused()


async def test_beside_the_week_a_question_is_asked_once_and_each_change_can_be_undone(world, tabs):
    await world.telegram.has("Call Sam", "Buy tea")
    page = await tabs(**DESK)
    await page.get_by_role("link", name="Week").click()
    side, toasts, dialog = sidecar(page), page.locator(".toast"), page.get_by_role("dialog")
    place = await button(side, "Add").bounding_box()

    await button(side, "Call Sam").click()
    await dialog.get_by_label("Due", exact=True).fill("tomorrow at 7")
    await button(dialog, "Save").click()
    await expect(button(dialog, "Wed 3 Mar 19:00")).to_be_visible()
    assert await toasts.count() == 0
    await button(dialog, "Wed 3 Mar 19:00").click()
    await expect(button(toasts, "Undo")).to_have_count(1)
    assert await button(side, "Add").bounding_box() == place

    await button(side, "Done: Buy tea").click()
    await expect(toasts.last).to_contain_text("Buy tea")
    await expect(page.locator(".week-face bdi")).to_have_text(["Call Sam"])
    await page.mouse.move(0, 0)
    await expect(listed(page)).to_have_text(["Call Sam"])
    await page.keyboard.press("Control+z")
    await expect(listed(page, "Later")).to_have_text(["Buy tea"])
    undo = page.locator("#week-undo:not([aria-busy])")
    await undo.click()
    await expect(listed(page, "Later")).to_have_count(2)
    await expect(undo).to_be_disabled()

    await button(page, "Later days").click()
    await page.reload()
    await expect(page.locator("#week-range")).to_contain_text("Tue 9 Mar to")
