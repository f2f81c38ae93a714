import io

import psutil
from PIL import Image

STAMPS = {"tasks": [{"description": "Buy stamps"}]}


def photo():
    """Noise, so that its bytes outweigh a whole conversation."""
    file = io.BytesIO()
    Image.effect_noise((700, 700), 90).save(file, "JPEG", quality=95)
    return file.getvalue()


def is_first_turn(request):
    return not any(message["role"] == "assistant" for message in request.body["messages"])


def sdk_processes():
    """Those that this test's coach started."""
    found = []
    for child in psutil.Process().children():
        try:
            found += [child] * (child.name() == "claude")
        except psutil.NoSuchProcess:
            continue
    return found


def scratch_files(world):
    return list((world.home / "scratch").glob("*"))
