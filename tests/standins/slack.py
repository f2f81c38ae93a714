"""A stand-in for Slack's Web API and Socket Mode, for one app in one workspace."""

import json
import mimetypes
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from aiohttp import web

from tests.standins.chat_server import ChatServer, Rate, Refusal, Violation, is_true, read_params
from tests.standins.loopback import Json
from tests.standins.slack_blocks import read_message
from tests.standins.slack_history import history, replies
from tests.standins.slack_socket import Envelope, SocketHub
from tests.standins.slack_user import APP, CHANNEL, TEAM, SlackUser
from tests.standins.slack_views import Views
from tests.standins.users import Message, Sent, State

BOT = {"user": "UBOT", "bot_id": "B1", "app_id": APP}
# Each method's scope, and its calls a minute for the whole workspace.
METHODS = {
    "chat.postMessage": ("chat:write", 600),
    "chat.update": ("chat:write", 50),
    "chat.delete": ("chat:write", 50),
    "chat.postEphemeral": ("chat:write", 100),
    "chat.getPermalink": (None, 600),
    "conversations.open": ("im:write", 50),
    "conversations.history": (None, 50),
    "conversations.replies": (None, 50),
    "conversations.info": ("channels:read", 50),
    "usergroups.list": ("usergroups:read", 20),
    "users.info": ("users:read", 100),
    "views.publish": (None, 100),
    "views.open": (None, 100),
    "views.push": (None, 100),
    "views.update": (None, 100),
    "files.getUploadURLExternal": ("files:write", 100),
    "files.completeUploadExternal": ("files:write", 100),
    "auth.test": (None, 600),
    "apps.connections.open": (None, 50),
}
RATES = {method: Rate(limit / 60, limit) for method, (_, limit) in METHODS.items()}
RATES |= {"channel": Rate(1, 5), "chat.postMessage": Rate(100, 600)}
FAULTS = {
    "400": ("invalid_blocks", 200),
    "can't parse entities": ("invalid_blocks", 200),
    "message not found": ("message_not_found", 200),
    "401": ("invalid_auth", 200),
}


@dataclass
class ResponseUrl:
    user: SlackUser
    channel: str
    source: Message | None
    expires: float
    uses: int = 0


class FakeSlack(ChatServer):
    faults = FAULTS

    def __init__(self, *, rate_limits: bool = False, echoes: bool = True) -> None:
        """With `echoes`, the bot's own posts and edits come back to it as events, as in Slack."""
        super().__init__(rate_limits=rate_limits, rates=RATES)
        self.bot_token = "xoxb-made-up-for-the-stand-in"
        self.app_token = "xapp-made-up-for-the-stand-in"
        self.team_id = TEAM
        self.scopes = {scope for scope, _ in METHODS.values() if scope}
        self.scopes |= {"app_mentions:read", "commands", "files:read", "im:history"}
        self.scopes |= {"channels:history", "groups:history", "mpim:history"}
        self.is_in_channel = True
        self.echoes = echoes
        self.users: dict[str, SlackUser] = {}
        self.logs: dict[str, dict[str, Json]] = defaultdict(dict)
        """Everyone's messages as history gives them, by channel and `ts`."""
        self.socket = SocketHub(self.changed)
        self.views = Views(self.users)
        self._ids = count(1)
        self._micros = 0
        self._last: Envelope | None = None
        self._messages: dict[tuple[str, str], Message] = {}
        self._response_urls: list[ResponseUrl] = []
        self._files: dict[str, tuple[Json, bytes]] = {}
        identity = {"user_id": BOT["user"], "bot_id": BOT["bot_id"], "user": "coach"}
        workspace = {"team_id": TEAM, "team": "Example", "url": "https://slack.example/"}
        self._methods: dict[str, Callable[[Json], Json]] = {
            "auth.test": lambda _: identity | workspace,
            "apps.connections.open": lambda _: {"url": f"ws{self.origin[4:]}/socket"},
            "chat.postMessage": self._post,
            "chat.update": self._update,
            "chat.delete": self._delete,
            "chat.postEphemeral": self._post_ephemeral,
            "chat.getPermalink": self._get_permalink,
            "conversations.open": lambda p: {"channel": {"id": self._user(p["users"]).channel}},
            "conversations.history": lambda params: history(self._log(params), params),
            "conversations.replies": lambda params: replies(self._log(params), params),
            "conversations.info": lambda p: {
                "channel": {"id": self._channel(p["channel"]), "name": "general"}
            },
            "usergroups.list": lambda _: {"usergroups": [{"id": "S1", "handle": "design"}]},
            "users.info": lambda params: {"user": self._user(params["user"]).profile},
            "views.publish": self.views.publish,
            "views.open": self.views.open,
            "views.push": lambda params: self.views.open(params, stack=True),
            "views.update": self.views.update,
            "files.getUploadURLExternal": self._start_upload,
            "files.completeUploadExternal": self._complete_upload,
        }

    @property
    def url(self) -> str:
        return f"{self.origin}/api/"

    def routes(self) -> list[web.RouteDef]:
        return [
            web.route("*", "/api/{method}", self._api),
            web.get("/socket", self.socket.serve),
            web.post("/respond/{id}", self._respond),
            web.post("/upload/{id}", self._upload),
            web.get("/files/{id}", self._download),
        ]

    def user(self, id: str = "U7", *, tz: str = "UTC", **profile: Any) -> SlackUser:
        """The person with this id. `profile` sets `users.info` fields such as `is_restricted`."""
        if id not in self.users:
            flags = ("is_bot", "is_restricted", "is_ultra_restricted", "deleted")
            usual = {"id": id, "team_id": TEAM, "name": "sam", "real_name": "Sam", "tz": tz}
            usual |= {"profile": {"real_name": "Sam", "display_name": "Sam"}}
            self.users[id] = SlackUser(self, id, usual | dict.fromkeys(flags, False) | profile)
        return self.users[id]

    def colleague_says(self, text: str, thread: Json | None = None, **fields: Any) -> Json:
        """In the channel, in Slack's markup. As in Slack, the message does not name its sender."""
        self.user("UOTHER", real_name="Dana Lee", profile={"real_name": "Dana Lee"})
        raw = {"type": "message", "ts": self.next_ts(), "text": text}
        raw |= ({} if "bot_id" in fields else {"user": "UOTHER"}) | fields
        raw |= {"thread_ts": thread["ts"]} if thread else {}
        self.logs[CHANNEL][raw["ts"]] = raw
        return raw

    async def connected(self, timeout: float = 10) -> None:
        """Wait until a socket is open."""
        await self.changed.until(
            lambda: self.socket.connections, timeout, lambda: "no socket is open."
        )

    def disconnect(self, *, warn: bool = True) -> None:
        """Ask the bot to reconnect, as Slack does every few hours; or just cut its sockets."""
        self.socket.disconnect(warn=warn)

    def redeliver_last(self) -> None:
        """Send the newest thing that a person did once more, in a new envelope."""
        assert self._last, "Nothing has been sent yet."
        self.socket.send(replace(self._last, attempts=1))

    def revoke_token(self) -> None:
        super().revoke_token()
        self.disconnect(warn=False)

    def remove(self, message: Message) -> None:
        """Delete one of the bot's messages."""
        message.deleted = True
        del self._messages[message.chat, message.id], self.logs[message.chat][message.id]
        if user := self.users.get(message.chat.removeprefix("D")):
            user.messages.remove(message)
            user.changed.notify()

    def push(self, user: SlackUser, sent: Sent, kind: str, payload: Json) -> Sent:
        """Send an envelope of this kind, and act on what its ack carries."""

        def on_ack(answer: Json | None) -> None:
            try:
                if payload.get("type") == "view_submission":
                    self.views.submitted(user, answer or {})
                elif (
                    kind == "slash_commands" and answer and any(map(answer.get, ("text", "blocks")))
                ):
                    self._answer(user, payload["channel_id"], answer)
            except Refusal as refusal:
                self.violations.append(f"ack: {refusal.error} {refusal.detail}")
            user.note_ack(sent, answer)

        self._last = Envelope(kind, payload, sent, on_ack)
        self.socket.send(self._last)
        return sent

    def push_event(self, user: SlackUser, sent: Sent, event: Json, channel: str) -> Sent:
        return self.push(user, sent, "events_api", self._callback(event, channel))

    def next_ts(self) -> str:
        self._micros = max(self._micros + 1, int(self.now() * 1e6))
        return f"{self._micros // 10**6}.{self._micros % 10**6:06}"

    def permalink(self, channel: str, ts: str) -> str:
        return f"https://slack.example/archives/{channel}/p{ts.replace('.', '')}"

    def response_url(self, user: SlackUser, channel: str, source: Message | None = None) -> str:
        self._response_urls.append(ResponseUrl(user, channel, source, time.perf_counter() + 1800))
        return f"{self.origin}/respond/{len(self._response_urls) - 1}"

    def keep_file(self, name: str, kind: str, data: bytes) -> Json:
        id = f"F{next(self._ids)}"
        url = f"{self.origin}/files/{id}"
        file = {"id": id, "name": name, "title": name, "mimetype": kind, "size": len(data)}
        file |= {
            "filetype": name.rpartition(".")[2],
            "url_private": url,
            "url_private_download": url,
        }
        self._files[id] = (file, data)
        return file

    async def _api(self, request: web.Request) -> web.Response:
        method, params = request.match_info["method"], await read_params(request)
        token = _bearer(request) or params.get("token")
        for name in ("blocks", "view", "files"):
            if isinstance(params.get(name), str):
                params[name] = json.loads(params[name])

        async def carry_out() -> web.Response:
            if method not in METHODS:
                raise Violation("unknown_method")
            if token != (self.app_token if method.startswith("apps.") else self.bot_token):
                raise Refusal("invalid_auth" if token else "not_authed")
            if self._revoked:
                raise Refusal("token_revoked")
            if (scope := METHODS[method][0]) and scope not in self.scopes:
                raise Refusal("missing_scope", detail=scope)
            self._spend((method, None))
            headers = {"x-oauth-scopes": ",".join(sorted(self.scopes))}
            return web.json_response({"ok": True} | self._methods[method](params), headers=headers)

        return await self._serve(request, method, params, carry_out)

    def _refuse(self, refusal: Refusal) -> web.Response:
        if refusal.status >= 500:
            return web.Response(status=refusal.status, text=refusal.error)
        body: Json = {"ok": False, "error": refusal.error}
        if refusal.status == 429:
            wait = {"Retry-After": str(refusal.retry_after)}
            return web.json_response(body, status=429, headers=wait)
        if refusal.error == "missing_scope":
            body["needed"] = refusal.detail
        elif refusal.detail:
            body["response_metadata"] = {"messages": [refusal.detail]}
        return web.json_response(body, status=404 if refusal.status == 404 else 200)

    def _callback(self, event: Json, channel: str) -> Json:
        place = {"channel": channel, "event_ts": event.get("ts") or self.next_ts()}
        if event["type"] == "message":
            place["channel_type"] = "channel" if channel == CHANNEL else "im"
        return {
            "type": "event_callback",
            "team_id": TEAM,
            "api_app_id": APP,
            "event": event | place,
            "event_id": f"Ev{next(self._ids)}",
            "event_time": int(self.now()),
            "authorizations": [{"team_id": TEAM, "user_id": BOT["user"], "is_bot": True}],
        }

    def _echo(self, event: Json, channel: str) -> None:
        if self.echoes and channel != CHANNEL and self.socket.connections:
            self.socket.send(Envelope("events_api", self._callback(event, channel)))

    def _user(self, id: str) -> SlackUser:
        if id not in self.users:
            raise Refusal("user_not_found")
        return self.users[id]

    def _channel(self, id: str) -> str:
        if id != CHANNEL and not (id.startswith("D") and id[1:] in self.users):
            raise Refusal("channel_not_found")
        return id

    def _log(self, params: Json) -> dict[str, Json]:
        channel = self._joined(params["channel"])
        if (scope := "channels:history" if channel == CHANNEL else "im:history") not in self.scopes:
            raise Refusal("missing_scope", detail=scope)
        return self.logs[channel]

    def _joined(self, id: str) -> str:
        if id == CHANNEL and not self.is_in_channel:
            raise Refusal("channel_not_found")
        return self._channel(id)

    def _find(self, params: Json) -> Message:
        channel = self._channel(params["channel"])
        if message := self._messages.get((channel, params["ts"])):
            return message
        theirs = params["ts"] in self.logs[channel]
        raise Refusal("cant_update_message" if theirs else "message_not_found")

    def _post(self, params: Json) -> Json:
        to = params["channel"]
        channel = self.users[to].channel if to in self.users else self._channel(to)
        if len(params.get("text") or "") > 40_000:
            raise Violation("msg_too_long", detail="(Slack would cut the text at 40,000)")
        unfurls = is_true(params.get("unfurl_links")) or is_true(params.get("unfurl_media", True))
        state = read_message(params, unfurls=unfurls)
        self._spend(("channel", channel))
        if (thread := params.get("thread_ts")) and not thread.replace(".", "").isdigit():
            raise Violation("invalid_thread_ts")
        message = self._show(channel, state, thread)
        if user := self.users.get(channel.removeprefix("D")):
            user.notifications.append(params.get("text") or "")
        return {"channel": channel, "ts": message.id, "message": message.raw}

    def _show(
        self, channel: str, state: State, thread: str | None, image: bytes | None = None
    ) -> Message:
        ts, user = self.next_ts(), self.users.get(channel.removeprefix("D"))
        raw = {"type": "message", "ts": ts} | BOT | state.raw
        raw |= {"thread_ts": thread} if thread else {}
        state, notify = replace(state, raw=raw), (user or self).changed.notify
        message = Message(ts, channel, state, thread=thread, image=image, on_change=notify)
        self._messages[channel, ts], self.logs[channel][ts] = message, raw
        if user:
            user.receive(message)
        else:
            self.public_messages.append(message)
        self._echo(raw, channel)
        return message

    def _update(self, params: Json) -> Json:
        message = self._find(params)
        if len(params.get("text") or "") > 4000:
            raise Violation("msg_too_long", detail=f"({len(params['text'])} characters)")
        state = read_message(params)
        if _has_rich_text(message.raw) and params.get("blocks") and not _has_rich_text(params):
            raise Violation("block_mismatch")
        self._redraw(message, state)
        return {"channel": message.chat, "ts": message.id, "message": message.raw}

    def _redraw(self, message: Message, state: State) -> None:
        before = message.raw
        raw = {name: value for name, value in before.items() if name != "blocks"} | state.raw
        message.redraw(replace(state, raw=raw))
        if not raw.get("is_ephemeral"):
            self.logs[message.chat][message.id] = raw
            event = {"type": "message", "subtype": "message_changed", "hidden": True}
            event |= {"ts": self.next_ts(), "message": raw, "previous_message": before}
            self._echo(event, message.chat)

    def _delete(self, params: Json) -> Json:
        self.remove(self._find(params))
        return {"channel": params["channel"], "ts": params["ts"]}

    def _post_ephemeral(self, params: Json) -> Json:
        user, channel = self._user(params["user"]), self._joined(params["channel"])
        shown = self._whisper(user, channel, read_message(params), params.get("thread_ts"))
        return {"message_ts": shown.id}

    def _whisper(self, user: SlackUser, channel: str, state: State, thread: str | None) -> Message:
        if thread and not any(
            raw.get("thread_ts") == thread for raw in self.logs[channel].values()
        ):
            raise Violation("thread_not_found", detail="(Slack would show nothing)")
        state = replace(state, raw=state.raw | {"is_ephemeral": True})
        message = Message(
            self.next_ts(), channel, state, thread=thread, on_change=user.changed.notify
        )
        user.ephemerals.append(message)
        user.toast(state.text)
        return message

    def _answer(self, user: SlackUser, channel: str, body: Json) -> None:
        if body.get("response_type") == "in_channel":
            self._show(channel, read_message(body), body.get("thread_ts"))
        else:
            self._whisper(user, channel, read_message(body), body.get("thread_ts"))

    async def _respond(self, request: web.Request) -> web.Response:
        url, body = self._response_urls[int(request.match_info["id"])], await request.json()

        async def carry_out() -> web.Response:
            url.uses += 1
            if url.uses > 5 or time.perf_counter() > url.expires:
                raise Violation("used_url" if url.uses > 5 else "expired_url", 404)
            source = url.source
            if source and is_true(body.get("delete_original")):
                if source in url.user.ephemerals:
                    url.user.ephemerals.remove(source)
                elif not source.deleted:
                    self.remove(source)
            # A button's response replaces its message unless it says otherwise.
            elif source and not source.deleted and is_true(body.get("replace_original", True)):
                self._redraw(source, read_message(body))
            else:
                self._answer(url.user, url.channel, body)
            return web.Response(text="ok")

        return await self._serve(request, "response_url", body, carry_out)

    def _get_permalink(self, params: Json) -> Json:
        channel, ts = self._joined(params["channel"]), params["message_ts"]
        if ts not in self.logs[channel]:
            raise Refusal("message_not_found")
        return {"channel": channel, "permalink": self.permalink(channel, ts)}

    def _start_upload(self, params: Json) -> Json:
        if not int(params["length"]):
            raise Violation("missing_argument", detail="(the file is empty)")
        if int(params["length"]) > 2**30:
            raise Violation("file_upload_size_restricted")
        kind = mimetypes.guess_type(params["filename"])[0] or "application/octet-stream"
        id = self.keep_file(params["filename"], kind, b"")["id"]
        return {"file_id": id, "upload_url": f"{self.origin}/upload/{id}"}

    async def _upload(self, request: web.Request) -> web.Response:
        id, data = request.match_info["id"], await request.read()
        self._files[id] = (self._files[id][0] | {"size": len(data)}, data)
        return web.Response(text=f"OK - {len(data)}")

    def _complete_upload(self, params: Json) -> Json:
        uploads = [self._files[item["id"]] for item in params["files"]]
        if not all(data for _, data in uploads):
            raise Violation("file_not_found", detail="(nothing was uploaded)")
        files = [file for file, _ in uploads]
        if channel := params.get("channel_id"):
            words = {"text": params.get("initial_comment"), "blocks": params.get("blocks")}
            state = read_message(words) if any(words.values()) else State("", raw={"text": ""})
            state.raw["files"] = files
            self._show(self._channel(channel), state, params.get("thread_ts"), uploads[0][1])
        return {"files": files}

    async def _download(self, request: web.Request) -> web.Response:
        async def carry_out() -> web.Response:
            if _bearer(request) != self.bot_token or "files:read" not in self.scopes:
                # Slack answers with its sign-in page, and a 200.
                return web.Response(text="<html>Sign in</html>", content_type="text/html")
            file, data = self._files[request.match_info["id"]]
            return web.Response(body=data, content_type=file["mimetype"])

        return await self._serve(request, "download", {"id": request.match_info["id"]}, carry_out)


def _bearer(request: web.Request) -> str:
    return request.headers.get("Authorization", "").removeprefix("Bearer ")


def _has_rich_text(message: Json) -> bool:
    return any(block["type"] == "rich_text" for block in message.get("blocks", []))
