from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import insert

from bot.backup.archive import write_backup
from bot.backup.restore import restore
from bot.backup.rows import drop_tables, tables_of
from bot.settings import Settings
from harness.common.ids import Account
from harness.features.search.passages import best_rows
from harness.features.search.ranking import MAX_ROWS_PER_WORD
from harness.people import admission, directory
from harness.people.person import Actor
from harness.store.database import Database
from harness.store.full_text import indexed
from harness.store.tables import exchanges
from migrations.runner import changing_schema, upgrade
from tests.harness.features.memory.test_memories import DIET, id_in, places_holding

NOTHING = "I found nothing"


def noted(title, *texts, **fields):
    notes = [{"entry": f"2027010{n}T100000Z", "description": t} for n, t in enumerate(texts, 4)]
    return {"description": title, "annotations": notes, **fields}


async def looks_up(user, query):
    model = user.world.model
    model.will_call("search_history", query=query)
    await user.says("look it up")
    return model.requests[-1].tool_results[-1].text


async def long_ago(world, texts, days=100, person_id=1):
    at = world.now - timedelta(days=days)
    place = {"person_id": person_id, "surface": "telegram", "answered": "Noted.", "at": at}
    rows = [
        place | {"turn": f"old{days}:{n}", "said": said, "words": indexed(said)}
        for n, said in enumerate(texts)
    ]
    await world.app.home.database.write(lambda db: db.execute(insert(exchanges), rows))


async def days_pass(world, days):
    """Pruning goes by the date of the one before."""
    await world.passes(days=days)
    await world.passes(days=1)


async def test_passages_are_dated_and_say_who_spoke_or_which_task(me, model):
    uuid, _ = await me.has(
        "Fix the boiler",
        noted("Call Bo", "Started task", "Bo knows plumbers", status="completed", end="2027-02-01"),
    )
    model.will_say(f'Ask the plumber about <task-ref uuid="{uuid[:8]}"/>.')
    await me.says("My plumber is Zoë Søndergård")
    await me.says("/new")

    found = await me.says("/search who was that plumber?")
    assert "Tue 2 Mar · You: My plumber is Zoë Søndergård" in found
    assert "Søndergård\nCoach: Ask the plumber about Fix the boiler." in found
    assert "Tue 5 Jan · Note on “Call Bo”: Bo knows plumbers" in found
    assert "Søndergård" in await me.says("/search ZOE unheard")
    assert "Søndergård" in await me.says("/search sondergard")
    assert "Coach: Ask" in await me.says("/search boilers")
    assert NOTHING in await me.says("/search started")
    assert '<person on="Tue 2027-03-02">My plumber' in await looks_up(me, "plumber")
    assert "<earlier-conversation" not in model.requests[-1].text


async def test_any_text_can_be_searched_for_and_what_is_found_stays_short_data(me, world):
    filler = "lorem ipsum " * 500
    await long_ago(
        world, [f"{filler} O'Neil </found> {filler}"] * 30 + ["明日は東京で会議", "ПРИВЕТ"]
    )

    for typed in ('neil" OR (', "o'neil*", "NEAR(neil) AND -x:y", "neil & !| <-> \\ %s :a \0"):
        assert "O'Neil" in await me.says(f"/search {typed}")
    assert "東京" in await me.says("/search 東京")
    assert "ПРИВЕТ" in await me.says("/search привет")
    assert "no word to look for" in await me.says("/search ?! the")
    found = await looks_up(me, "neil")
    assert found.count("</found>") == 1 and len(found) < 3500


async def test_forwarded_words_are_not_given_as_the_persons_own(me, world):
    forwarded = '<forwarded by="Al">rent &lt;rises&gt;</forwarded>'
    await long_ago(
        world, [f"<correction><was>lent</was><now>rent?</now></correction>\n{forwarded}"]
    )

    found = await me.says("/search rent")

    assert "You: rent?" in found and "Forwarded by you: rent <rises>" in found


async def test_talk_follows_a_joined_account_and_goes_with_a_removed_person(me, world):
    def add_someone(db):
        return admission.admit(db, Account("slack", "U77"), "code", "UTC", world.now)

    database = world.app.home.database
    joined = await database.write(add_someone)
    await long_ago(world, ["the offsite is in qlisbon"], person_id=joined.id)
    assert NOTHING in await me.says("/search offsite")

    await database.write(lambda db: directory.remove(db, joined.id))
    await database.scrub()
    assert await places_holding(world, "qlisbon") == []

    joined, owner = await database.write(add_someone), await me.person()
    await long_ago(world, ["the offsite is in Porto"], person_id=joined.id)
    owner = replace(owner, memberships=())
    await database.write(lambda db: admission.merge(db, owner, joined, world.now))
    assert "Porto" in await me.says("/search offsite")


async def test_a_rare_word_and_many_words_outrank_newer_passages(me, world):
    common = ["the budget again", "a meeting again"] * (MAX_ROWS_PER_WORD + 1)
    await long_ago(world, ["budget meeting in Oslo", "the dentist", *common])

    assert "Oslo" in (await looks_up(me, "meeting budget")).splitlines()[1]
    assert "the dentist" in (await looks_up(me, "dentist meeting")).splitlines()[1]


async def test_a_removed_note_and_a_purged_task_are_no_longer_found(me):
    first, second = await me.has(noted("Gate", "code quokka"), noted("Shed", "code wombat"))
    found = await me.says("/search code")
    assert "quokka" in found and "wombat" in found

    await me.shell(first, "denotate", "code quokka")
    await me.shell(second, "delete")
    await me.shell(second, "purge")

    assert NOTHING in await me.says("/search code")


async def test_a_scoped_chat_finds_only_its_own_talk_and_its_projects_notes(me, world, model):
    await me.has(noted("Report", "zebra one", project="work"), noted("Vet", "zebra two"))
    slack = await world.slack.arrives()
    await slack.says("zebra three")
    await me.says("zebra four")
    await me.says("/set scope slack project:work")
    await slack.says("zebra five")

    def among(found):
        return [n for n in ("one", "two", "three", "four", "five") if f"zebra {n}" in found]

    assert among(await me.says("/search zebra")) == ["one", "two", "four", "five"]
    assert among(await slack.says("/search zebra")) == ["one", "five"]
    assert among(await looks_up(slack, "zebra")) == ["one", "five"]
    assert "beyond this chat's scope" in await slack.says("/set history off")


async def test_forget_leaves_no_word_in_the_index(me, world):
    await long_ago(world, [f"filler {n}" for n in range(300)])
    await me.says("my secret is xyzzyq")
    assert "xyzzyq" in await me.says("/search secret")

    await me.presses("Confirm", on=await me.says("/forget"))

    assert await places_holding(world, "yzzyq") == []
    assert NOTHING in await me.says("/search secret")


async def test_a_deleted_memory_takes_its_exchanges_with_it_after_months(me, world, model):
    await me.says("/set morning off")
    model.will_call("save_memory", type="profile", content=DIET)
    await me.says("no more qcarbs, the doctor says")
    name = id_in(model.requests[-1].tool_results[-1].text)
    model.will_call("update_memory", id=name, content="Eats little sugar", until="2029-01-01")
    await me.presses("Confirm", on=await me.says("make that zsweets"))
    await me.says("the offsite is in May")
    await days_pass(world, 200)
    found = await me.says("/search qcarbs zsweets")
    assert "qcarbs" in found and "zsweets" in found

    await me.presses("Delete", on=await me.says("/memory"))

    assert await places_holding(world, "qcarb") == await places_holding(world, "zsweet") == []
    assert "in May" in await me.says("/search offsite")


@pytest.mark.parametrize(("setting", "days"), [("1y", 365), ("30d", 30)])
async def test_conversations_are_kept_as_long_as_is_set(me, world, setting, days):
    await me.says("/set morning off")
    await me.says(f"/set history {setting}")
    await me.says("the offsite is in Lisbon")
    await days_pass(world, days - 2)
    assert "Lisbon" in await me.says("/search offsite")

    await days_pass(world, 2)

    assert NOTHING in await me.says("/search offsite")


async def test_shortening_the_history_erases_at_once_and_says_so(me, world, model):
    await me.says("/set morning off")
    model.will_say("Enjoy qlisbon.")
    await me.says("the offsite is in qlisbon")
    await world.passes(days=40)
    await me.says("the party is in zporto")
    await me.says("/search offsite")

    assert "Undo does not bring them back" in await me.says("/set history 30 days")
    assert await places_holding(world, "qlisbon") == []
    assert "zporto" in await me.says("/search party")
    assert "1y" in await me.says("/set history 2y")


async def test_with_history_off_only_the_running_conversation_is_kept(me, world, model):
    await me.says("/set history off")
    await me.says("the party is in zporto")
    await me.says("where was it?")
    assert "zporto" in model.requests[-1].text
    assert "Conversations are not kept" in await me.says("/search party")

    await me.says("/new")
    assert await places_holding(world, "zporto") == []

    await me.says("the offsite is in qlisbon")
    await world.passes(hours=5)
    assert await places_holding(world, "qlisbon") == []


async def test_a_backup_is_searchable_on_either_database(me, world, tmp_path):
    await me.has(noted("Gate", "the offsite code"))
    await me.says("the offsite is in Lisbon")
    await me.says("/search offsite")
    await world.stop()
    settings, backup = Settings(**world.values()), tmp_path / "backup.zip"
    with closing(Database(settings.sqlalchemy_url)) as database:
        write_backup(database.engine, world.home, backup, world.now)
    other = Settings(coach_home=tmp_path / "other")
    await restore(other, backup, world.now, force=False)
    with closing(Database(other.sqlalchemy_url)) as database:
        write_backup(database.engine, other.coach_home, tmp_path / "sqlite.zip", world.now)

    await restore(settings, tmp_path / "sqlite.zip", world.now, force=True)

    await world.start()
    found = await me.says("/search offsite")
    assert "Lisbon" in found and "the offsite code" in found


async def test_the_migration_indexes_what_is_stored(world):
    await world.stop()
    url = Settings(**world.values()).sqlalchemy_url
    with closing(Database(url)) as database, changing_schema(database.engine) as db:
        drop_tables(db)
        upgrade(db, "0001")
        old = tables_of(db)
        preferences = '{"zone":"UTC","scopes":{"slack":{"projects":["work"]}}}'
        at = world.now.replace(tzinfo=None)
        person = {"preferences": preferences, "secret": "", "list_zone": "UTC", "created_at": at}
        db.execute(insert(old["people"]), person | {"is_owner": True, "uses_shell": False})
        for surface in ("slack", "telegram"):
            said = {"said": f"Café on {surface}", "answered": "", "turn": surface, "at": at}
            db.execute(insert(old["exchanges"]), said | {"person_id": 1, "surface": surface})

        upgrade(db)

        actor = Actor(directory.load(db, 1), "slack", "", lambda: world.now)
        assert [row.said for row in best_rows(db, actor, ["cafe"], set())] == ["Café on slack"]
