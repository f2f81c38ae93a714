"""axe-core on every view and dialog, in real Chromium."""

import os
from itertools import product

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.async_api import expect

from tests.adapters.web.test_page import button, listed, says
from tests.adapters.web.test_week_page import REPORT, SLIDES, block, opens
from tests.harness.features.stats.support import done, has_worked, worked

EVERY_LOOK = list(product((1280, 390), ("light", "dark")))
LOOKS = EVERY_LOOK if os.environ.get("COACH_TEST_EVERY_LOOK") else [(390, "light")]
VIOLATIONS = """async () => {
  document.getAnimations().forEach((animation) => animation.cancel());
  // axe gives no verdict on the contrast of text in a box with a pseudo-element.
  const plain = new CSSStyleSheet();
  plain.replaceSync("#week-days ::before, #week-days ::after { content: none !important; }");
  document.adoptedStyleSheets = [plain];
  const rules = { "target-size": { enabled: true } };
  const { violations } = await axe.run({ resultTypes: ["violations"], rules });
  return violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id} at ${node.target}: ${node.failureSummary}`));
}"""


async def views(page):
    """Shows each view and dialog in turn, and yields its name once it is drawn."""
    await expect(page.get_by_role("group", name="Waiting for you")).to_be_visible()
    yield "chat"
    await page.get_by_label("Message").fill("/")
    await expect(page.get_by_role("listbox", name="Commands")).to_be_visible()
    yield "commands"
    await page.get_by_label("Message").fill("")

    for section, drawn in (
        ("Week", block(page, "Report")),
        ("Figures", page.locator(".goal")),
        ("Memory", page.locator(".rows p")),
        ("Settings", page.get_by_label("Working hours to")),
    ):
        await opens(page, section)
        await drawn.first.wait_for()
        yield section

    await opens(page, "Chat")
    if await page.locator("#sidecar").is_hidden():
        await page.locator("#toggle-tasks").click()
    await listed(page).first.click()
    await page.get_by_role("dialog").wait_for()
    yield "editor"
    await page.keyboard.press("Escape")
    await button(page, "Keyboard shortcuts").click()
    yield "keys"
    await page.keyboard.press("Escape")
    await page.get_by_label("Select: Report").click()
    yield "selection"
    await button(page, "Change…").click()
    await page.get_by_role("dialog").wait_for()
    yield "change of several"
    await page.keyboard.press("Escape")

    await page.context.clear_cookies()
    await page.reload()
    await page.get_by_role("heading", name="Sign in").wait_for()
    await page.evaluate(AXE_SCRIPT)
    yield "sign-in"


@pytest.mark.timeout(120 * len(LOOKS))
async def test_no_view_or_dialog_breaks_an_accessibility_rule(world, tabs, model):
    me = world.telegram
    review = done("Review", "2027-03-01T12:00", project="work", estimate="PT1H")
    late = {"description": "Tax", "due": "2027-02-20", "project": "home", "tags": ["desk"]}
    await has_worked(me, [REPORT, SLIDES, late, review], [worked(review, "2027-03-01T09:00", 90)])
    uuids = await me.has("Call Sam", "Buy tea")
    await me.says("/goals review 1 time a week")
    page = await tabs()
    await says(page, "/today")
    model.will_call("save_memory", type="preference", content="Short plans")
    model.will_call("set_task_status", uuids=uuids, action="delete")
    model.will_say(f'| Task | Time |\n|-|-|\n| <task-ref uuid="{uuids[0]}"/> | 11:00 |')
    await says(page, "tidy up")
    await page.close()

    found = []
    for width, scheme in LOOKS:
        page = await tabs(viewport={"width": width, "height": 800}, color_scheme=scheme)
        await page.evaluate(AXE_SCRIPT)
        async for view in views(page):
            found += [f"{view}, {width}, {scheme}: {v}" for v in await page.evaluate(VIOLATIONS)]
        await page.close()
    assert not found, "\n".join(found)
