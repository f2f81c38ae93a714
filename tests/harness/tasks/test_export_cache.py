"""Lists that are packed to save memory."""

from datetime import UTC, datetime
from uuid import UUID
from zoneinfo import ZoneInfo

from harness.tasks.export_cache import MAX_UNPACKED_TASKS, MIN_UNPACKED_LISTS, Export, ExportCache
from harness.tasks.tasklist import TaskList

NOW = datetime(2027, 3, 2, 10, tzinfo=UTC)


def export():
    records = [
        {"uuid": str(UUID(int=n)), "description": f"Task {n}", "status": "pending"}
        for n in range(MAX_UNPACKED_TASKS // MIN_UNPACKED_LISTS)
    ]
    records[5] |= {"due": "20270302T150000Z", "depends": [records[9]["uuid"]]}
    return Export(TaskList(records, ZoneInfo("UTC")), "stamp", NOW, NOW)


def crowd_out(cache):
    for person in range(1, MIN_UNPACKED_LISTS + 1):
        cache.keep(person, export())


def in_words(ranking):
    held = {uuid: task.record for uuid, task in ranking.holds_up.items()}
    return [task.record for task in ranking.order], ranking.relevance, held, ranking.valid_until


def test_a_packed_list_comes_back_whole_and_ranked_and_a_newer_one_replaces_it():
    cache = ExportCache()
    cache.keep(0, export())
    in_use = cache.get(0).tasks
    version, ranked = in_use.version, in_words(in_use.ranking(NOW))
    crowd_out(cache)
    assert cache.get(0).tasks is in_use
    del in_use
    crowd_out(cache)
    unpacked = cache.get(0).tasks
    assert unpacked.version is version and in_words(unpacked.last_ranking) == ranked
    cache.keep(0, export())
    crowd_out(cache)
    assert cache.get(0).tasks.version is not version
