"""The main jobs in the Firefox that COACH_TEST_FIREFOX names.

Selenium drives it, since Playwright sends commands that Firefox ESR does not know.
"""

import asyncio
import os
import shutil

import pytest

from tests.adapters.web.visitors import link_for

if not (FIREFOX := os.environ.get("COACH_TEST_FIREFOX")):
    pytest.skip("needs COACH_TEST_FIREFOX", allow_module_level=True)

from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait


def program(name):
    path = shutil.which(name)
    assert path, f"needs {name} on PATH"
    return path


@pytest.fixture
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = program(FIREFOX)
    options.add_argument("-headless")
    # Keeps Firefox's own services, such as its updates, off the network.
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.proxy.type", 0)
    with webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver"))) as driver:
        driver.set_window_size(1280, 900)
        yield driver


def does_the_main_jobs(firefox, link):
    wait = WebDriverWait(firefox, 20, 0.1, [StaleElementReferenceException])

    def every(selector):
        return firefox.find_elements("css selector", selector)

    def shown(selector, words=""):
        def found(_):
            fits = (node for node in every(selector) if words in node.text and node.is_displayed())
            return next(fits, None)

        return wait.until(found, f"no {selector} shows “{words}”")

    def click(selector, words=""):
        wait.until(lambda _: shown(selector, words).click() or True)

    def lists(*titles):
        wait.until(lambda _: {node.text for node in every("#task-list .title")} == set(titles))

    firefox.get(link)
    shown("#welcome")
    shown("#words").send_keys("what first?", Keys.ENTER)
    shown(".answer:not([aria-busy]) .chip", "Report")

    shown("[aria-label='New task']").send_keys("Call Sam", Keys.ENTER)
    click("#task-list .title", "Call Sam")
    shown("dialog [aria-label='Pick a day']").send_keys("2027-03-09")
    click("dialog button", "Save")
    wait.until_not(lambda _: every("dialog"))

    click("#sidecar [aria-label='Done: Buy tea']")
    shown(".receipt", "Finished “Buy tea”").find_element("tag name", "button").click()
    lists("Report", "Call Sam", "Buy tea")

    shown("#task-filter").send_keys("sam")
    lists("Call Sam")
    click("#task-shortcuts button", "All")
    lists("Report", "Call Sam", "Buy tea")
    for title in ("Call Sam", "Buy tea"):
        every(f"[aria-label='Select: {title}']")[0].click()
    click("#edit-selected")
    shown("dialog [name=tags]").send_keys("errand", Keys.ENTER)
    wait.until_not(lambda _: every("dialog"))

    click("nav a", "Week")
    report = shown("#week-days [aria-label^='Report 10:00–12:00, Tue 2 Mar']")
    day = shown(".week-day").size
    drag = ActionChains(firefox).click_and_hold(report)
    drag.move_by_offset(round(day["width"]), round(day["height"] / 24)).perform()
    shown("#week-trial", "Pin to Wed 3 Mar 11:00–13:00")
    ActionChains(firefox).release().perform()
    shown("#week-days [aria-label^='Report 11:00–13:00, Wed 3 Mar, pinned']")
    click("#week-accept:enabled")
    shown("#week-days [aria-label$=accepted]")

    click("nav a", "Figures")
    shown(".totals")
    click("nav a", "Settings")
    shown("[aria-label='Working hours to']").send_keys("16:30")
    click("[aria-label='Save Working hours']")
    shown(".toast", "09:00-16:30")

    firefox.refresh()
    assert shown("[aria-label='Working hours to']").get_property("value") == "16:30"
    click("nav a", "Chat")
    shown(".said", "what first?")


async def test_the_main_jobs_can_be_done_in_firefox(world, model, firefox):
    me = world.telegram
    report = {"description": "Report", "estimate": "PT2H", "due": "2027-03-03", "priority": "H"}
    uuid, _ = await me.has(report, "Buy tea")
    model.will_say(f'Start with <task-ref uuid="{uuid}"/>.')

    await asyncio.to_thread(does_the_main_jobs, firefox, await link_for(world))

    assert await me.pending() == ["Buy tea", "Call Sam", "Report"]
    errands = {task["description"]: task.get("due") for task in await me.tasks("+errand")}
    assert errands == {"Call Sam": "20270308T230000Z", "Buy tea": None}
