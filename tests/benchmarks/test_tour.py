import pytest

from benchmarks import wide
from benchmarks.lists import build_store


@pytest.mark.parametrize("surface", wide.SURFACES)
async def test_every_step_of_the_tour_still_brings_what_it_waits_for(tmp_path, surface):
    store = build_store(tmp_path / "store", 20, 80, seed=7)
    times = await wide.visit(tmp_path / "coach", store, surface, wide.WORDS[:1])
    assert {"`/week`", "`/stats`", "`/search WORDS`"} <= times.keys()
