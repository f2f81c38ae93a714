"""Voice notes turned into text on this machine."""

import threading
from io import BytesIO
from typing import Any

from harness.common.errors import CoachError
from harness.common.extras import install_command, is_installed

MAX_BYTES = 20_000_000
MAX_SECONDS = 300

_SAMPLE_RATE = 16_000


class Transcriber:
    """`model` is a faster-whisper size such as "base", or a folder in CTranslate2's format."""

    def __init__(self, model: str) -> None:
        self._name = model
        self._model: Any = None
        # One note at a time: a transcription uses every core, and the model must load only once.
        self._lock = threading.Lock()

    @staticmethod
    def require() -> None:
        if not is_installed("voice"):
            raise CoachError(
                "I can't listen to voice notes, as the voice extra isn't installed.",
                remedy=f"Type it for now. To add it, run `{install_command('voice')}`, "
                "then restart the coach.",
            )

    def transcribe(self, audio: bytes) -> str:
        self.require()
        samples = _decode(audio)
        with self._lock:
            # Without the filter, Whisper invents words for silence.
            segments, _ = self._loaded().transcribe(samples, vad_filter=True)
            text = " ".join(segment.text.strip() for segment in segments).strip()
        if not text:
            raise CoachError(
                "I heard no words in that voice note.", remedy="Try again, or type it."
            )
        return text

    def _loaded(self) -> Any:
        from faster_whisper import WhisperModel

        if self._model is None:
            try:
                self._model = WhisperModel(self._name, device="cpu", compute_type="int8")
            except Exception as error:
                # The download and the loader share no base class for their faults.
                raise CoachError(
                    f"The speech model “{self._name}” could not be loaded.",
                    remedy="Check its name or folder. A named model is downloaded on first use.",
                ) from error
        return self._model


def _decode(audio: bytes) -> Any:
    """Frame by frame, since a small file can hold hours of sound."""
    import av  # type: ignore[import-not-found, unused-ignore]
    import numpy

    too_long = CoachError(
        f"That voice note is over {MAX_SECONDS // 60} minutes or {MAX_BYTES // 10**6} MB.",
        remedy="Send it in shorter parts.",
    )
    if len(audio) > MAX_BYTES:
        raise too_long
    resampler = av.AudioResampler(format="flt", layout="mono", rate=_SAMPLE_RATE)
    pieces, length = [], 0
    try:
        # FFmpeg also reads playlists, which could name other files and addresses.
        formats = {"format_whitelist": "ogg,mov,matroska,mp3,wav,flac,aac"}
        with av.open(BytesIO(audio), "r", options=formats) as container:
            for frame in container.decode(audio=0):
                for piece in resampler.resample(frame):
                    pieces.append(piece.to_ndarray()[0])
                    length += piece.samples
                if length > MAX_SECONDS * _SAMPLE_RATE:
                    raise too_long
        return numpy.concatenate(pieces)
    except (av.FFmpegError, IndexError, OSError, ValueError) as error:
        raise CoachError(
            "I can't play that voice note.", remedy="Record it again, or type it."
        ) from error
