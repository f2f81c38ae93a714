from tests.adapters.web.visitors import button_of, of_type, words_of


async def test_the_page_is_set_up_in_one_message_and_a_chat_then_asks_nothing(world, visitor):
    await world.telegram.has("Pay rent")
    (shown,) = of_type(await visitor.asks("say", text="/start"), "reply")
    card = shown["card"]
    for label in ("London", "08:00-16:00", "Skip", "Plan my day"):
        events = await visitor.asks("press", button=button_of(shown, label))
        shown = of_type(events, "reply", "redraw")[-1]
        assert shown["card"] == card
    assert "Pay rent" in words_of(shown)
    assert (await world.telegram.says("/start")).labels == []
