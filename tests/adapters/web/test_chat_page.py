"""The chat and the settings, in real Chromium."""

from io import BytesIO

from PIL import Image
from playwright.async_api import expect

from tests.adapters.web.test_page import button, says
from tests.adapters.web.visitors import link_for

FEED = "https://127.0.0.1:9/private-abc123/basic.ics"
GIVE_FILE = """(box, type) => {
  const data = new DataTransfer();
  data.items.add(new File([`Words by ${type}`], `${type}.txt`, { type: "text/plain" }));
  const event = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
  box.dispatchEvent(new (type === "drop" ? DragEvent : ClipboardEvent)(type, event));
}"""
SPILLS = """() => [document.documentElement, ...document.querySelectorAll("#scroller, .board")]
  .filter((node) => node.scrollWidth > node.clientWidth).map((node) => node.id)"""


async def test_typing_is_helped_by_a_menu_and_outlasts_a_reload_without_its_secrets(world, page):
    box, menu = page.get_by_label("Message"), page.get_by_role("listbox", name="Commands")
    await box.fill("/to")
    await box.press("Escape")
    await expect(menu).to_be_hidden()
    await box.fill("/tod")
    await box.press("Tab")
    await expect(box).to_have_value("/today ")
    await box.fill("/se")
    second = await menu.get_by_role("option").nth(1).get_attribute("data-name")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        await box.press(key)
    await expect(box).to_have_value(f"{second} ")

    added = await says(page, "/add Buy milk")
    await expect(added.get_by_text("Buy milk")).to_have_count(1)
    await says(page, f"/set calendar {FEED}")
    await box.fill("half a thought")
    await page.reload()
    await expect(page.locator(".said")).to_have_text(["/add Buy milk", "/set calendar …"])
    await expect(page.locator("#messages time")).to_have_text(["10:00"] * 4)
    await expect(box).to_have_value("half a thought")
    await box.fill(f"/set calendar {FEED}")
    assert "abc123" not in await page.evaluate("JSON.stringify(sessionStorage)")

    link = await link_for(world)
    for _ in range(2):
        await page.goto(link)
        await expect(box).to_be_visible()


async def test_a_double_click_finishes_one_task_and_its_row_stays_in_place(world, page):
    await world.telegram.has(*(f"Task {letter}" for letter in "ABCDEFGH"))
    answer = await says(page, "/tasks")
    row = answer.locator(".item").nth(4)
    title, place = await row.locator(".title").inner_text(), await row.bounding_box()
    done = await button(row, "Done").bounding_box()
    for _ in range(2):
        await page.mouse.click(done["x"] + 9, done["y"] + 9)
        await expect(button(answer, "Undo")).to_have_count(1)
    await expect(row.locator("[data-state=done] .title")).to_have_text(title)
    assert await row.bounding_box() == place
    assert len(await world.telegram.pending()) == 7
    await button(answer, "Undo").click()
    await expect(answer.locator("[data-state=done]")).to_have_count(0)
    await expect(button(answer, "Done")).to_have_count(8)


async def test_an_answer_draws_tables_and_lists_and_fits_a_small_screen(world, tabs, model):
    sam, tea = await world.telegram.has("Call Sam", "Buy tea")
    page = await tabs(viewport={"width": 320, "height": 640})
    for words in ("Jam", "Ham"):
        model.will_call("save_memory", type="preference", content=words)
    model.will_say(
        f'| Task | Time |\n|-|-|\n| <task-ref uuid="{sam}"/> | a \\| b |\n| | 11:00 |\n\n'
        f'3. <task-ref uuid="{tea}"/>\n   - green\n'
        '4. See <task-filter filter="+home">Errands</task-filter>'
    )
    answer = await says(page, "plan it")
    await expect(answer.get_by_role("columnheader")).to_have_text(["Task", "Time"])
    await expect(answer.get_by_role("cell")).to_contain_text(["Call Sam", "a | b", "", "11:00"])
    await expect(answer.locator("ol > li[value='3'] > ul > li")).to_have_text(["green"])
    for words in ("Call Sam", "Buy tea", "Errands"):
        await expect(answer.get_by_text(words)).to_have_count(1)
    await expect(answer.locator("summary:visible")).to_contain_text(["Save memory ×2 · $"])
    await button(answer.locator("table"), "Start").press("Enter")
    await expect(button(answer, "Stop")).to_be_focused()
    await button(answer.locator("ol"), "Done").click()
    await expect(answer.locator("ol .chip")).to_have_attribute("data-state", "done")

    await page.evaluate("document.documentElement.style.fontSize = '200%'")
    for section in ("Chat", "Settings", "Memory"):
        await page.get_by_role("link", name=section, exact=True).click()
        await (
            page.locator("#messages table, .setting select, .rows p")
            .locator("visible=true")
            .first.wait_for()
        )
        assert await page.evaluate(SPILLS) == []
    await page.get_by_label("What to remember").fill("   ")
    await page.get_by_label("Type", exact=True).select_option("vision")
    await button(page, "Remember").click()
    await expect(page.locator(".toast")).to_contain_text("1 to 400 characters")
    await expect(page.locator("[data-type] li p")).to_have_count(2)
    view, toast = [await page.locator(each).bounding_box() for each in ("main", ".toast")]
    assert view["y"] + view["height"] <= toast["y"]


async def test_files_reach_the_model_and_its_preview_is_a_decision(world, page, model):
    uuids = await world.telegram.has("Call Sam", "Buy tea")
    Image.new("RGB", (40, 30), "teal").save(photo := BytesIO(), "PNG")
    await page.locator("#file-picker").set_input_files(
        [
            {"name": "board.png", "mimeType": "image/png", "buffer": photo.getvalue()},
            {"name": "all.zip", "mimeType": "application/zip", "buffer": b"PK"},
        ]
    )
    box = page.get_by_label("Message")
    for way in ("drop", "paste"):
        await box.evaluate(GIVE_FILE, way)
    await box.fill("see these")
    await box.press("Enter")
    await expect(page.locator(".toast")).to_contain_text("I can't read all.zip")
    await expect(box).to_have_value("see these")
    await button(page, "Remove all.zip").click()

    model.will_call("set_task_status", uuids=uuids, action="delete")
    model.will_say("Shall I?")
    decision = (await says(page, "")).get_by_role("group", name="Waiting for you")
    sent = str(vars(model.requests[0]))
    assert all(words in sent for words in ("Words by drop", "Words by paste", "image/jpeg"))
    await page.reload()
    await expect(page.locator(".question li")).to_have_text(["board.png", "drop.txt", "paste.txt"])
    await decision.get_by_role("listitem").filter(has_text="Call Sam").get_by_role("button").click()
    await expect(decision.locator("s")).to_contain_text("Call Sam")
    await button(decision, "Confirm").click()
    await expect(page.locator(".receipt")).to_contain_text("Buy tea")
    assert await world.telegram.pending() == ["Call Sam"]


async def test_a_reminder_notifies_and_is_signalled_while_scrolled_up(world, tabs):
    page = await tabs(viewport={"width": 1000, "height": 400})
    await page.evaluate(
        """() => {
          window.raised = [];
          window.Notification = class {
            static permission = "granted";
            constructor(title, { body }) { raised.push(body); }
          };
        }"""
    )
    await says(page, "/help")
    await says(page, "/remind in 5 min stretch")
    await page.locator("#scroller").evaluate(
        "(box) => new Promise((scrolled) => { box.scrollTop = 0; box.onscroll = scrolled; })"
    )
    await world.reaches("2027-03-02T10:05")
    await expect(page).to_have_title("(1) CAS Coach")
    assert await page.evaluate("raised") == ["⏰ stretch"]
    await page.get_by_role("button", name="1 new message").click()
    await expect(page.locator(".answer").last).to_be_in_viewport()
    await expect(page).to_have_title("CAS Coach")


async def test_settings_are_picked_or_say_why_not_and_signing_out_locks_the_page(world, page):
    async def saves(label, receipt):
        await button(page, f"Save {label}").click()
        await expect(page.locator(".receipt").last).to_contain_text(receipt)

    await page.get_by_role("link", name="Settings").click()
    zone = page.get_by_role("combobox", name="Time zone")
    await zone.fill("Atlantis")
    await zone.press("Enter")
    await expect(page.locator("[data-setting=timezone] .fault")).to_contain_text("Atlantis")
    for city, name in (("Mumbai", "Asia/Kolkata"), ("Munich", "Europe/Berlin")):
        await zone.fill(city)
        await zone.press("Enter")
        await expect(zone).to_have_value(name)
    await page.get_by_label("Wed", exact=True).uncheck()
    await saves("Working days", "Mon, Tue, Thu, Fri")
    await page.get_by_label("Working hours to").fill("16:30")
    await saves("Working hours", "09:00-16:30")
    await page.get_by_label("Quiet hours on").uncheck()
    await saves("Quiet hours", "→ off")
    await page.get_by_label("Days off from").fill("2027-03-08")
    await saves("Days off", "8 Mar")
    await page.get_by_role("combobox", name="Notice before").select_option("Other…")
    await page.get_by_label("Notice before a due time, in words").fill("45m")
    await saves("Notice before a due time", "45 min")

    await button(page, "Sign out").click()
    await expect(page.get_by_role("heading", name="Sign in to CAS Coach")).to_be_visible()
    await page.goto(await link_for(world) + "x")
    await expect(page.get_by_role("alert")).to_contain_text("wrong, used or out of date")
