"""The message that a mention or the shortcut points at, and the thread around it."""

import asyncio
import json
from collections.abc import Mapping

import structlog

from adapters.slack.api import Json, SlackApi
from adapters.slack.ids import locate, time_of
from adapters.slack.markup import unnamed_ids, unwrap, whole_markup
from adapters.slack.names import Names, name_of
from harness.common.codec import to_json
from harness.messages.incoming import CaptureRequest, Remark, Thread
from harness.messages.surface import SurfaceError

log = structlog.get_logger()

PAGE_SIZE = 200
MAX_PAGES = 5
READ_SECONDS = 5
MAX_MARKUP_CHARS = 12_000


def source_of(message: Json, **more: str) -> str:
    """What `read_thread` needs, since the coach may not be allowed to fetch the message again."""
    return to_json(_excerpt(message) | more)


async def read_thread(api: SlackApi, names: Names, request: CaptureRequest, most: int) -> Thread:
    chosen = json.loads(request.source)
    channel, root = locate(request.token)
    others, link = await asyncio.gather(
        _others(api, channel, root, chosen["ts"], is_last=request.is_own),
        _link(api, channel, root, chosen),
    )
    # The opening, and then those nearest to the chosen one.
    in_order = sorted([*others, chosen], key=lambda message: time_of(message["ts"]))
    place = in_order.index(chosen)
    nearest = sorted(range(len(in_order)), key=lambda index: index and abs(index - place))
    kept = [in_order[index] for index in sorted(nearest[:most])]

    ids = [channel] if not chosen.get("place") else []
    for message in (chosen, *kept):
        ids += [message["user"]] if message["user"] and not message["sender"] else []
        ids += unnamed_ids(message["markup"])
    known = await names.of(ids, READ_SECONDS)
    where = chosen.get("place") or known.get(channel)
    paths = (_path(channel, message["ts"]) for message in kept)
    return Thread(
        tuple(_remark(message, known, request.account.user) for message in kept),
        chosen=kept.index(chosen),
        link=link,
        place=f"#{where}" if where else "",
        is_unread=bool(request.is_own and root and not others),
        link_marks=(*paths, f"thread_ts={root or chosen['ts']}"),
    )


def _excerpt(message: Json) -> Json:
    app = message.get("username") or (message.get("bot_profile") or {}).get("name")
    return {
        "ts": message["ts"],
        "user": message.get("user") or "",
        "sender": name_of(message.get("user_profile") or {}) or app or "",
        "markup": whole_markup(message)[:MAX_MARKUP_CHARS],
    }


def _remark(message: Json, names: Mapping[str, str], asker: str) -> Remark:
    return Remark(
        unwrap(message["markup"], names).strip(),
        message["sender"] or names.get(message["user"], ""),
        time_of(message["ts"]),
        is_own=message["user"] == asker,
    )


async def _others(api: SlackApi, channel: str, root: str, ts: str, *, is_last: bool) -> list[Json]:
    """None without the scope, or in a channel that the coach is not in."""
    found: dict[str, Json] = {}
    cursor, latest = None, ts if is_last else None
    try:
        async with asyncio.timeout(READ_SECONDS):
            for _ in range(MAX_PAGES if root else 0):
                page = await api.call(
                    api.client.conversations_replies(
                        channel=channel, ts=root, latest=latest, limit=PAGE_SIZE, cursor=cursor
                    )
                )
                found |= {each["ts"]: each for each in page["messages"] if each["ts"] != ts}
                if not (cursor := (page["response_metadata"] or {}).get("next_cursor")):
                    break
    except (SurfaceError, TimeoutError) as error:
        log.info("slack thread not read", reason=str(error) or "too slow")
    return [_excerpt(each) for each in found.values() if each.get("subtype") != "tombstone"]


async def _link(api: SlackApi, channel: str, root: str, message: Json) -> str:
    ts = message["ts"]
    try:
        asked = api.call(api.client.chat_getPermalink(channel=channel, message_ts=ts))
        return str((await asyncio.wait_for(asked, READ_SECONDS))["permalink"])
    except (SurfaceError, TimeoutError) as error:
        log.info("slack link not given", reason=str(error) or "too slow")
    # Slack gives no link into a private channel that the bot is not in.
    inside = f"?thread_ts={root}&cid={channel}" if root not in ("", ts) else ""
    return f"https://{message.get('domain') or 'app'}.slack.com{_path(channel, ts)}{inside}"


def _path(channel: str, ts: str) -> str:
    return f"/archives/{channel}/p{ts.replace('.', '')}"
