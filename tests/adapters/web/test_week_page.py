"""The schedule and the figures in real Chromium. It is Tuesday 2 March 2027, 10:00 in Berlin."""

import re

import pytest
from playwright.async_api import expect

from tests.harness.features.stats.support import done, has_worked, worked
from tests.harness.support import sets
from tests.standins.feeds import SECRET, Feeds, feed

REPORT = {"description": "Report", "estimate": "PT2H", "due": "2027-03-03", "priority": "H"}
SLIDES = {"description": "Slides", "estimate": "PT1H", "scheduled": "2027-03-03"}


@pytest.fixture
async def world(unstarted):
    return await unstarted.start(coach_private_feeds=True)


def block(page, label):
    return page.locator("#week-days").get_by_label(re.compile(f"^{label}"))


async def opens(page, section):
    await page.get_by_role("link", name=section, exact=True).click()


async def middle(locator):
    box = await locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


async def hour_and_day(page):
    box = await page.locator(".week-day").first.bounding_box()
    return box["height"] / 24, box["width"]


async def test_a_block_is_tried_pinned_unpinned_and_accepted_by_mouse_and_keys(world, tabs):
    me = world.telegram
    await me.has(REPORT, SLIDES)
    async with Feeds() as feeds:
        feeds.known["mine"] = feed("Vet", "1100", "1200")
        await sets(me, f"calendar {feeds.url.rstrip('/')}/{SECRET}/mine")
        page = await tabs(timezone_id="Asia/Tokyo", viewport={"width": 1280, "height": 800})
        await opens(page, "Week")
        await expect(block(page, "Vet 12:00–13:00, Wed 3 Mar, meeting")).to_be_visible()
    trial, view = page.locator("#week-trial"), page.locator("#week-view")
    x, y = await middle(block(page, "Report 10:00–12:00, Tue 2 Mar, proposed"))
    hour, day = await hour_and_day(page)

    await page.mouse.move(x, y)
    await page.mouse.down()
    await page.mouse.move(x + day, y + 2 * hour)
    await expect(trial).to_contain_text("That time is taken by “Vet”, 12:00–13:00.")
    await page.mouse.move(x + 2 * day, y)
    await expect(trial).to_contain_text("“Report” would be 2 h short")
    await page.mouse.move(x + day, y - hour)
    await expect(trial).to_contain_text("Would move: “Slides” to Wed 3 Mar 11:00")
    await page.mouse.up()
    await expect(page.locator("#toasts")).to_contain_text("Pinned “Report” to Wed 3 Mar 09:00–11")
    await view.get_by_role("button", name="Undo").click()

    await block(page, "Report 10:00–12:00, Tue 2 Mar, proposed").hover()
    await page.mouse.move(x, y + hour - 2)
    await page.mouse.down()
    await page.mouse.move(x, y + hour / 2)
    await expect(trial).to_contain_text("Pin to Tue 2 Mar 10:00–11:30. 30 min more goes elsewhere.")
    await page.keyboard.press("Escape")
    await page.mouse.up()

    await block(page, "Report 10:00–12:00, Tue 2 Mar, proposed").focus()
    for key in ("Space", "ArrowUp"):
        await page.keyboard.press(key)
    await expect(trial).to_contain_text("That time has passed.")
    await page.keyboard.press("Enter")
    await expect(page.locator("#toasts")).to_contain_text("That time has passed.")
    await expect(block(page, "Report 10:00–12:00, Tue 2 Mar, proposed")).to_be_focused()
    for key in ("Space", "ArrowRight", "ArrowRight", "Shift+ArrowDown", "Enter"):
        await page.keyboard.press(key)
    await expect(block(page, "Report 11:00–13:00, Thu 4 Mar, pinned, at risk")).to_be_focused()
    await expect(page.locator("#week-notes")).to_contain_text("is 2 h short for Wed 3 Mar")
    await view.get_by_role("button", name="Move to Thu 4 Mar").click()
    await block(page, "Report 11:00–13:00, Thu 4 Mar, pinned$").focus()
    await page.keyboard.press("Delete")
    await expect(block(page, "Report 10:00–12:00, Tue 2 Mar, proposed")).to_be_focused()
    await view.get_by_role("button", name="Accept week").click()
    await expect(block(page, ".*, accepted$")).to_have_count(2)

    # A change from elsewhere waits while the mouse is on the block that it would take away.
    await block(page, "Slides").hover()
    async with page.expect_response(re.compile("/api/week")) as reading:
        await me.says("/pin Slides friday 14:00")
        await world.tick()
    await (await reading.value).finished()
    await expect(block(page, "Slides .*, Wed 3 Mar")).to_be_visible()
    await page.mouse.move(0, 0)
    await expect(block(page, "Slides 14:00–15:00, Fri 5 Mar, pinned")).to_be_visible()
    await block(page, "Slides").click()
    await expect(page.get_by_role("dialog").get_by_label("Task", exact=True)).to_have_value(
        "Slides"
    )


async def test_a_phone_shows_a_day_where_a_finger_drags_a_block_and_then_the_figures(world, tabs):
    me = world.telegram
    review = done("Review", "2027-03-01T12:00", project="work", estimate="PT1H", tags=["code"])
    hedge = done("Hedge", "2027-02-10T12:00", project="home")
    await has_worked(me, [REPORT, SLIDES, review, hedge], [worked(review, "2027-03-01T09:00", 90)])
    await me.says("/goals review 1 time a week")
    page = await tabs(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True)
    await opens(page, "Week")
    x, y = await middle(block(page, "Report 10:00–12:00, Tue 2 Mar"))
    hour, _ = await hour_and_day(page)
    await expect(page.locator(".week-day")).to_have_count(1)

    screen = await page.context.new_cdp_session(page)

    async def touch(phase, *at):
        points = [{"x": at[0], "y": at[1]}] if at else []
        await screen.send("Input.dispatchTouchEvent", {"type": phase, "touchPoints": points})

    await touch("touchStart", x, y)
    await expect(page.locator("#week-held")).to_be_visible()
    await touch("touchMove", x, y + hour)
    await expect(page.locator("#week-trial")).to_contain_text("Pin to Tue 2 Mar 11:00–13:00")
    await touch("touchMove", *await middle(page.get_by_role("button", name="Thu 4 Mar:")))
    await expect(page.locator("#week-trial")).to_contain_text("Pin to Thu 4 Mar")
    await touch("touchMove", x, y + 2 * hour)
    await touch("touchEnd")
    await expect(block(page, "Report 12:00–14:00, Thu 4 Mar, pinned")).to_be_visible()

    await opens(page, "Figures")
    totals, groups = page.locator(".totals dt + dd"), page.get_by_role("table").first
    await expect(totals).to_have_text(["1", "1 h 30 min", "1 h 30 min", "50% over"])
    await expect(page.locator(".goal")).to_contain_text("1 of 1")
    for option in await page.get_by_label("Range").get_by_role("option").all():
        async with page.expect_response(re.compile("/api/figures")) as reading:
            await page.get_by_label("Range").select_option(await option.get_attribute("value"))
        assert (await reading.value).ok
    await page.get_by_label("First day").fill("2027-02-01")
    await expect(groups.get_by_role("rowheader")).to_have_text(["work", "home"])
    await page.get_by_label("Group by").select_option("tag")
    await expect(groups.get_by_role("rowheader")).to_have_text(["code", "no tag"])
    await page.get_by_label("Last day").fill("2027-01-01")
    await expect(page.locator("#figures-fault")).to_contain_text("The end is before the start.")
