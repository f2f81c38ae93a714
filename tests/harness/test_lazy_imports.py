import subprocess
import sys
from importlib import import_module

import pytest

from harness.common.lazy_imports import import_lazily

FILES = {
    "__init__.py": "from .a import A as Renamed\nfrom .b import B\nfrom .c import *\nOWN = 1",
    "a.py": "from . import helper\nA = helper.VALUE",
    "b.py": "B = 'b'",
    "c.py": "C = 'c'",
    "helper.py": "VALUE = 'a'",
}


def test_only_what_is_used_is_imported_and_every_name_is_still_found(tmp_path, monkeypatch):
    (tmp_path / "wide").mkdir()
    for name, text in FILES.items():
        (tmp_path / "wide" / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    import_lazily("wide")
    wide = import_module("wide")

    assert (wide.Renamed, hasattr(wide, "__wrapped__")) == ("a", False)
    assert {name for name in sys.modules if name.startswith("wide.")} == {"wide.a", "wide.helper"}
    assert (wide.C, wide.OWN, wide.B) == ("c", 1, "b")
    with pytest.raises(AttributeError):
        _ = wide.missing


def test_the_models_client_loads_none_of_the_other_apis():
    script = """
import sys
from harness.agent.runtimes.client import ModelSettings, make_client
make_client(ModelSettings("made-up", "http://127.0.0.1:9", "model", None))
from anthropic import APIConnectionError, APIError, APIStatusError
assert "anthropic.resources.beta" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
