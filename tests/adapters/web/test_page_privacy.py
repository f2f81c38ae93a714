"""What a tab may still show, send or overwrite after things have changed behind it."""

from playwright.async_api import expect

from tests.adapters.web.test_page import button, listed, says
from tests.adapters.web.visitors import link_for, of_type


async def test_a_waiting_message_is_never_sent_as_the_next_person(world, page):
    await world.telegram.arrives()
    port = int(world.app.url.rpartition(":")[2])
    await world.stop()
    await expect(page.get_by_text("Reconnecting")).to_be_visible()
    await page.get_by_label("Message").fill("/add Buy a ring")
    await page.keyboard.press("Enter")
    await page.route("**/*", lambda route: route.abort())

    await world.start(port=port, coach_allowed_users=f"{world.telegram.account},telegram:99")
    other = await world.someone("telegram:99").arrives()
    await other.has("Walk the dog")
    code = (await link_for(world, other)).partition("#")[2]
    assert (await page.request.post(f"{world.app.url}/sign-in", data=code)).ok
    await page.unroute("**/*")

    await expect(listed(page)).to_have_text(["Walk the dog"])
    await says(page, "/tasks")
    assert "ring" not in await page.locator("#messages").inner_text()
    assert await other.pending() == ["Walk the dog"]


async def test_forgotten_words_leave_an_open_page(world, page, model):
    await says(page, "the offsite is in May")
    model.will_call("save_memory", type="profile", content="Has diabetes")
    model.will_say("Noted.", thinking="So, diabetes.")
    await says(page, "I have diabetes")
    await page.get_by_role("link", name="Memory").click()
    await expect(page.locator("[data-type] li p")).to_have_text(["Has diabetes"])
    await page.get_by_role("link", name="Chat").click()

    await world.telegram.presses("Delete", on=await world.telegram.says("/memory"))
    await expect(page.locator("body")).not_to_contain_text("diabetes")
    await expect(page.locator(".said")).to_have_text(["the offsite is in May"])

    await button(await says(page, "/forget"), "Confirm").click()
    await expect(page.locator("#messages")).to_contain_text("Erased all memories")
    await expect(page.locator("body")).not_to_contain_text("offsite")


async def test_an_editor_writes_only_what_was_changed_in_it(world, tabs):
    uuid = await world.telegram.has("Call Sam")
    first, second = await tabs(), await tabs()
    await button(first, "Call Sam").click()
    await first.get_by_role("dialog").get_by_label("Task", exact=True).fill("Call Alex")
    await world.telegram.shell(uuid, "modify", "project:work", "+phone")
    await button(second, "Call Sam").click()
    await button(second.get_by_role("dialog"), "Cancel").click()

    await button(first.get_by_role("dialog"), "Save").click()

    await expect(listed(first)).to_have_text(["Call Alex"])
    task = await world.telegram.task(uuid)
    assert (task["project"], task["tags"]) == ("work", ["phone"])


async def test_a_client_that_sends_only_a_forms_values_overwrites_nothing_else(world, visitor):
    uuid = await world.telegram.has("Call Sam")
    (form,) = of_type(await visitor.asks("act", action="edit_task", args=[uuid]), "form")
    await world.telegram.shell(uuid, "modify", "project:work")

    values = {field["name"]: field["value"] for field in form["fields"]}
    await visitor.asks("press", button=form["button"], values=values | {"description": "Call Al"})

    task = await world.telegram.task(uuid)
    assert (task["description"], task["project"]) == ("Call Al", "work")


async def test_the_page_can_widen_a_scope_when_both_chats_have_one(world, visitor):
    await world.telegram.says("/set scope slack project:work")
    await world.telegram.says("/set scope telegram project:home")

    await visitor.asks("say", text="/set scope telegram off")

    assert list((await world.telegram.person()).preferences.scopes) == ["slack"]
