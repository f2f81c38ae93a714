import pytest

from harness.common.errors import CoachError


@pytest.mark.parametrize("saved", [b" \n", "Sé breve".encode("latin-1"), "Hi".encode("utf-16-le")])
async def test_an_unusable_prompt_file_is_named_at_the_start(unstarted, saved):
    unstarted.home.mkdir()
    (unstarted.home / "prompt.md").write_bytes(saved)

    with pytest.raises(CoachError, match=r"prompt\.md.*Save it as UTF-8"):
        await unstarted.start()
