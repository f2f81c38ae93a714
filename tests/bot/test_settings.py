import pytest

from bot import env_file
from bot.settings import Settings, load_settings
from harness.common.errors import CoachError


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("COACH_HOME", str(tmp_path))
    return tmp_path


def test_the_environment_wins_then_the_named_file_then_the_homes(home, monkeypatch):
    (home / ".env").write_text("COACH_MODEL=home\nCOACH_HOST=home\nCOACH_VOICE_MODEL=home\n")
    (home / "named").write_text("COACH_MODEL=named\nCOACH_HOST=named\nCOACH_VOICE_MODEL=\n")
    monkeypatch.setenv("COACH_MODEL", "environment")
    monkeypatch.setenv("COACH_HOST", "")

    found = load_settings(home / "named")

    assert found.coach_model == "environment"
    assert (found.coach_host, found.coach_voice_model) == ("named", "home")


def test_the_working_folders_file_is_never_read(home, monkeypatch):
    (home / "project").mkdir()
    (home / "project" / ".env").write_text("DATABASE_URL=postgres://another/project\n")
    monkeypatch.chdir(home / "project")

    assert load_settings(None).database_url is None


def test_a_relative_home_is_found_from_the_file_that_names_it(tmp_path):
    (tmp_path / "named").write_text("COACH_HOME=data\n")

    assert load_settings(tmp_path / "named").coach_home == tmp_path / "data"


@pytest.mark.parametrize(
    "written",
    [
        "COACH_MODEL=modèle\r\nPORT=9\r\n",
        "\ufeffCOACH_MODEL=modèle\nPORT=9",
        "export COACH_MODEL='modèle'\nexport PORT=\"9\"\n",
        "# café\n\n  coach_model = modèle  # ours\nPORT =9 \n",
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(home, written):
    (home / ".env").write_bytes(written.encode())

    found = load_settings(None)

    assert (found.coach_model, found.port) == ("modèle", 9)


@pytest.mark.parametrize(
    ("written", "words"),
    [
        (b"PORT=9\n\nANTHROPIC_API_KEY='sk-hidden\n", "Line 3 of"),
        (b"ANTHROPIC_API_KEY: sk-hidden\n", "Line 1 of"),
        ("PORT=9\n".encode("utf-16"), "Save it as UTF-8"),
        ("ANTHROPIC_API_KEY=“sk-hidden”\n".encode(), "ANTHROPIC_API_KEY is not valid"),
        (b"PORT=x\nCOACH_RUNTIME=y\n", "COACH_RUNTIME is not valid.*PORT is not valid"),
    ],
)
def test_a_setting_that_cannot_be_read_is_named_and_not_dropped(home, written, words):
    (home / ".env").write_bytes(written)

    with pytest.raises(CoachError, match=words) as raised:
        load_settings(None)

    assert "hidden" not in str(raised.value)


def test_storing_a_secret_keeps_the_other_lines_and_closes_the_file(home):
    path = home / ".env"
    path.write_bytes("\ufeff# café\r\nexport SLACK_BOT_TOKEN=old\r\nPORT=9".encode())

    env_file.store(path, {"SLACK_BOT_TOKEN": "new"})

    assert path.read_text() == "# café\nPORT=9\nSLACK_BOT_TOKEN=new\n"
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "url",
    [
        "mysql://u:hidden@h/d",
        "postgres://u:a@hidden@h/d",
        "postgres://u:hidden/x",
        "sqlite://",
        "x",
    ],
)
def test_an_unusable_database_url_is_refused_without_its_password(home, url):
    with pytest.raises(CoachError, match="DATABASE_URL") as raised:
        Settings(coach_home=home, database_url=url).sqlalchemy_url  # noqa: B018

    assert "hidden" not in str(raised.value)


@pytest.mark.parametrize("blank", ["", "  "])
def test_every_blank_setting_has_its_default(monkeypatch, tmp_path, blank):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.delenv("COACH_TASK_BIN", raising=False)
    usual = load_settings(None)
    names = [name.upper() for name in type(usual).model_fields]
    (tmp_path / "blank.env").write_text("".join(f'{name}="{blank}"\n' for name in names))
    for name in (*names, "DYNO"):
        monkeypatch.setenv(name, blank)

    assert load_settings(tmp_path / "blank.env") == usual
