async def test_the_model_is_given_the_shortfall_that_the_person_is_shown(me, model):
    await me.has("Audit", estimate="PT16H", due="2027-03-03")
    await me.has(*({"description": f"Errand {n}", "due": "2027-03-02"} for n in range(4)))
    assert "is 1 h short for" in await me.says("/week")
    await me.says("will I make it?")
    assert "At risk, 1 h short: " in model.requests[-1].last_user_text
