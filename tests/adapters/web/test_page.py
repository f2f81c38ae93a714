"""In real Chromium."""

import asyncio
from datetime import UTC, datetime, timedelta

from playwright.async_api import expect

from tests.world import shared_case


async def says(page, words):
    """Returns the answer, once it is finished."""
    finished = page.locator(".answer:not([aria-busy])")
    answer = finished.nth(await finished.count())
    await page.get_by_label("Message").fill(words)
    await page.keyboard.press("Enter")
    await answer.wait_for()
    return answer


def listed(page):
    return page.locator("#task-list .title")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


async def test_a_task_that_the_model_finishes_leaves_the_sidecar_until_undone(world, page, model):
    uuid = await world.telegram.has("Call Sam")
    await expect(listed(page)).to_have_text(["Call Sam"])
    model.will_call("set_task_status", uuids=[uuid], action="done")
    model.will_say("Well done.", thinking="They made the call.")

    answer = await says(page, "I called Sam")
    await expect(page.get_by_text("Your list is clear")).to_be_visible()
    await expect(answer.get_by_text("They made the call.")).to_be_hidden()
    await answer.get_by_text("Thinking").click()
    await expect(answer.get_by_text("They made the call.")).to_be_visible()
    await answer.get_by_text("Set task status", exact=True).click()
    await expect(answer.locator(".result")).to_contain_text("Finished “Call Sam”.")
    usage = await answer.locator(".usage").text_content()
    assert "tokens in" in usage

    await page.reload()
    await expect(page.locator(".said")).to_have_text(["I called Sam"])
    await expect(answer.locator(".usage")).to_have_text(usage)
    await button(answer, "Undo").click()
    await expect(listed(page)).to_have_text(["Call Sam"])


async def test_a_task_ticked_by_keyboard_is_in_the_models_next_diff(world, page, model):
    uuid, *_ = await world.telegram.has({"description": "Call Sam", "priority": "H"}, "Tea", "Jam")
    await says(page, "hello")
    await button(page, "Start: Call Sam").press("Enter")
    await expect(button(page, "Stop: Call Sam")).to_be_focused()
    await button(page, "Done: Call Sam").press("Enter")
    await expect(listed(page)).to_have_count(2)
    await expect(page.locator(".receipt").last).to_have_text("Finished “Call Sam”.Undo")

    await says(page, "what now?")
    context = model.requests[-1].last_user_text
    assert '<tasks type="diff">' in context
    assert f'<task uuid="{uuid[:8]}">' in context
    assert "<status>completed</status>" in context


async def test_a_shell_edit_appears_in_two_open_tabs(world, tabs):
    uuid = await world.telegram.has("Call Sam")
    both = [await tabs(), await tabs()]
    await says(both[0], "/tasks")
    await world.telegram.shell(uuid, "modify", "Call Alex")
    for page in both:
        await expect(listed(page)).to_have_text(["Call Alex"])
        await expect(page.locator("#messages .title")).to_have_text(["Call Alex"])


async def test_on_a_phone_a_chip_shows_its_task_and_a_filter_opens_the_list(world, tabs, model):
    report = {"description": "Write the report", "project": "work", "priority": "H", "tags": ["q1"]}
    uuid, *_ = await world.telegram.has(report, *(f"PeriodicJob {n}" for n in range(60)))
    page = await tabs(viewport={"width": 360, "height": 700}, has_touch=True, is_mobile=True)
    model.will_say(f'<task-ref uuid="{uuid}"/> <task-filter filter="pro:work">Work</task-filter>')
    answer = await says(page, "what first?")
    chip, whole = answer.locator(".chip"), page.get_by_role("tooltip")

    await expect(chip.locator(".badge")).to_have_text("H")
    for reach in (chip.tap, chip.hover, chip.focus):
        await page.get_by_label("Message").click()
        await expect(whole).to_be_hidden()
        await reach()
        await expect(whole).to_contain_text("+q1")
    await page.keyboard.press("Escape")
    assert await page.evaluate("document.documentElement.scrollWidth") <= 360

    await button(answer, "Work").tap()
    await expect(listed(page)).to_have_text(["Write the report"])
    await button(page, "Done: Write the report").tap()
    await expect(button(page.locator(".toast"), "Undo")).to_be_visible()
    await expect(chip).to_have_attribute("data-state", "done")
    await button(page, "Dismiss").tap()
    await button(page, "All").tap()
    await button(page, "Show 48 more: Later").tap()
    await expect(listed(page)).to_have_count(50)
    await button(page, "Next ›").tap()
    await expect(listed(page)).to_have_count(10)


async def test_every_awkward_task_text_shows_as_text(world, page, model):
    texts = [*shared_case("task-texts.json"), "<img src=x onerror=alert(1)>"]
    uuids = await world.telegram.has(*texts)
    model.will_say(" ".join(f'<task-ref uuid="{uuid}"/>' for uuid in uuids))
    answer = await says(page, "name them all")

    def assert_shown(titles):
        assert len(titles) == len(texts)
        for text in texts:
            assert text in titles or (len(text) > 200 and f"{text[:199].rstrip()}…" in titles)

    assert_shown(await answer.locator(".chip .title").all_text_contents())
    await page.locator("#task-list .group button").click()
    await expect(listed(page)).to_have_count(50)
    first = await listed(page).all_text_contents()
    await button(page, "Next ›").click()
    await expect(listed(page)).to_have_count(len(texts) - 50)
    assert_shown(first + await listed(page).all_text_contents())
    await expect(page.locator(".title *")).to_have_count(0)


async def test_a_dropped_socket_reconnects_and_catches_up(world, page, model):
    go_on = asyncio.Event()
    model.will_wait(go_on, after="First half")
    model.will_say("First half, second half.", chunks=["First half", ", second half."])
    await page.get_by_label("Message").fill("tell me")
    await page.keyboard.press("Enter")
    await expect(page.locator(".reply")).to_contain_text("First")
    await page.reload()
    await expect(page.locator(".answer[aria-busy] .reply")).to_contain_text("First")
    go_on.set()
    await expect(page.locator(".reply")).to_have_text("First half, second half.")

    port = int(world.app.url.rpartition(":")[2])
    await world.stop()
    await expect(page.get_by_text("Reconnecting")).to_be_visible()
    await page.get_by_label("Message").fill("/add Buy milk")
    await page.keyboard.press("Enter")
    await world.start(port=port)

    await expect(listed(page)).to_have_text(["Buy milk"])
    await expect(page.locator(".said")).to_have_text(["tell me", "/add Buy milk"])
    await expect(page.locator(".answer")).to_have_count(2)


async def test_memories_can_be_added_reworded_retyped_found_and_deleted(page):
    await page.get_by_role("link", name="Memory").click()
    new = page.get_by_label("What to remember")
    for words in ("Likes <b>short</b> plans", "Café on Fridays"):
        await new.fill(words)
        await new.press("Enter")
        await expect(new).to_have_value("")
    await new.fill("x" * 401)
    await new.press("Enter")
    await expect(page.locator(".toast").last).to_contain_text("1 to 400 characters")
    await expect(new).to_have_value("x" * 401)

    await button(page, "Edit: Café on Fridays").press("Enter")
    await page.get_by_label("Wording").fill("Café on Mondays")
    await page.locator(".rows select").select_option("pattern")
    await page.get_by_label("Wording").press("Enter")
    await expect(page.locator("[data-type=pattern] li p")).to_have_text(["Café on Mondays"])

    shown = page.locator("[data-type] li p")
    await page.get_by_label("Search memories").fill(" CAFE ")
    await expect(shown).to_have_text(["Café on Mondays"])
    await button(page, "Delete: Café on Mondays").click()
    await button(page, "Delete for good").click()
    await expect(page.get_by_text("No memory has those words")).to_be_visible()
    await page.reload()
    await expect(shown).to_have_text(["Likes <b>short</b> plans"])


async def test_a_task_added_edited_and_finished_in_the_sidecar_counts_for_the_week(world, page):
    # Taskwarrior stamps the end of a task by the real clock.
    world.now = datetime.now(UTC) + timedelta(minutes=5)
    await page.get_by_label("New task").fill("Call Sam project:work")
    await page.keyboard.press("Enter")
    await listed(page).click()
    await page.get_by_role("dialog").get_by_label("Task", exact=True).fill("Call Alex")
    await button(page.get_by_role("dialog"), "Save").click()
    await page.get_by_role("link", name="Figures").click()
    await expect(page.locator(".totals dd").first).to_have_text("0")
    await button(page, "Done: Call Alex").click()
    await expect(page.locator(".totals dd").first).to_have_text("1")
    await expect(page.locator("#figures-found tbody th")).to_have_text(["work"])


async def test_the_accepted_week_downloads_as_a_calendar_file(world, page):
    await world.telegram.has({"description": "Café #1", "estimate": "PT1H", "due": "2027-03-04"})
    await says(page, "/week")
    await button(page, "Accept the week").click()
    await button(page, "Add to calendar").click()
    async with page.expect_download() as started:
        await page.get_by_role("link", name="week-2027-03-02.ics").click()
    assert "SUMMARY:Café #1\r\n".encode() in (await (await started.value).path()).read_bytes()
