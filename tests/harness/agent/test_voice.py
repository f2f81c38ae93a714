import os
import subprocess
import sys
import wave
from io import BytesIO

import pytest

from harness.agent.voice import MAX_SECONDS, Transcriber
from harness.common.errors import CoachError

MODEL = os.environ.get("COACH_TEST_WHISPER_MODEL", "")
with_a_model = pytest.mark.skipif(
    not MODEL, reason="needs espeak-ng, opusenc and a model folder in COACH_TEST_WHISPER_MODEL"
)


def opus(wav):
    return subprocess.check_output(["opusenc", "--quiet", "--ignorelength", "-", "-"], input=wav)


def silence(seconds):
    with wave.open(file := BytesIO(), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16_000 * seconds))
    return file.getvalue()


def test_without_the_extra_the_reply_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "faster_whisper", None)
    with pytest.raises(CoachError, match=r"isn't installed.* run `.*voice.*`"):
        Transcriber("base").transcribe(b"OggS")


@with_a_model
def test_a_spoken_note_is_written_down():
    said = "Remind me to call the dentist tomorrow morning."
    speech = subprocess.check_output(["espeak-ng", "-v", "en-us", "-s", "140", "--stdout", said])
    heard = Transcriber(MODEL).transcribe(opus(speech))
    print(heard)
    assert "dentist tomorrow" in heard.lower()


@with_a_model
@pytest.mark.parametrize(("seconds", "said"), [(2, "no words"), (MAX_SECONDS + 1, "shorter parts")])
def test_a_silent_or_overlong_note_gets_a_reason(seconds, said):
    with pytest.raises(CoachError, match=said):
        Transcriber(MODEL).transcribe(silence(seconds))


@with_a_model
@pytest.mark.parametrize("audio", [b"", b"not a sound"])
def test_a_file_that_is_not_sound_gets_a_reason(audio):
    with pytest.raises(CoachError, match="can't play"):
        Transcriber(MODEL).transcribe(audio)


@with_a_model
def test_a_folder_without_a_model_is_named(tmp_path):
    with pytest.raises(CoachError, match=tmp_path.name):
        Transcriber(str(tmp_path)).transcribe(silence(1))
