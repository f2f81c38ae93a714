import anthropic

from tests.standins import FakeModel
from tests.standins.model_replies import Speed, call

PROMPT = "You are a coach. " * 200


async def ask(model, ttl="5m", last_ttl="5m", words="Hello"):
    system = [{"type": "text", "text": PROMPT, "cache_control": {"type": "ephemeral", "ttl": ttl}}]
    async with (
        anthropic.AsyncAnthropic(api_key=model.key, base_url=model.url) as client,
        client.messages.stream(
            model="claude-sonnet-5-6",
            max_tokens=100,
            system=system,
            messages=[{"role": "user", "content": words}],
            cache_control={"type": "ephemeral", "ttl": last_ttl},
        ) as stream,
    ):
        return await stream.get_final_message()


async def test_the_cache_lasts_for_its_life_from_the_last_use():
    async with FakeModel() as model:

        async def at(minute, *lives):
            model.now = lambda: minute * 60
            usage = (await ask(model, *lives)).usage
            short = usage.cache_creation.ephemeral_5m_input_tokens
            long = usage.cache_creation.ephemeral_1h_input_tokens
            assert short + long == usage.cache_creation_input_tokens
            return usage.cache_read_input_tokens, short, long

        _, whole, _ = await at(0)
        assert await at(4) == await at(8) == (whole, 0, 0)
        assert await at(12, "1h", "1h") == (whole, 0, 0)
        assert await at(18) == (0, whole, 0), "Reading does not buy a longer life."
        read, message, prompt = await at(30, "1h")
        assert (read, message + prompt) == (0, whole)
        assert prompt > message > 0
        assert await at(85, "1h") == await at(140, "1h") == (prompt, message, 0)
        assert await at(201, "1h", "1h") == (0, 0, whole)


async def test_a_paced_model_takes_time_over_tool_arguments_too():
    async with FakeModel(speed=Speed(0.05, 1000)) as model:
        model.will(call("note", words="word " * 80))
        assert (await ask(model)).content[-1].input == {"words": "word " * 80}
        request = await model.request()
        await model.changed.until(lambda: request.finished_at, 10, str)
        assert request.finished_at - request.at >= 0.05 + 0.1
