"""Fetching what a person has uploaded."""

import aiohttp
from yarl import URL

from adapters.slack.api import SlackApi, missing_scopes, unreachable
from harness.messages.incoming import Attachment
from harness.messages.surface import Undeliverable, check_download_size

SLACK_DOMAINS = (".slack.com", ".slack-gov.com")


def may_see_token(url: URL, api_url: URL) -> bool:
    """A file that is kept elsewhere, such as in Google Drive, names that other host."""
    if url.scheme == "https" and f".{url.host}".endswith(SLACK_DOMAINS):
        return True
    return (url.scheme, url.host, url.port) == (api_url.scheme, api_url.host, api_url.port)


async def download(api: SlackApi, attachment: Attachment) -> bytes:
    refusal = f"I can't fetch {attachment.name}"
    check_download_size(attachment, attachment.size)
    url = URL(attachment.handle)
    if not may_see_token(url, URL(api.url)):
        raise Undeliverable(f"{refusal}: it is not kept in Slack. Upload the file itself.")
    content = bytearray()
    try:
        # aiohttp drops this header when a redirect leaves the host.
        headers = {"Authorization": f"Bearer {api.client.token}"}
        async with api.session.get(url, headers=headers) as answer:
            if answer.status == 429 or answer.status >= 500:
                raise unreachable(f"HTTP {answer.status}")
            if not answer.ok:
                raise Undeliverable(f"{refusal}: Slack answered HTTP {answer.status}.")
            # Without the scope, Slack serves its sign-in page.
            if answer.content_type == "text/html" and attachment.kind != "other":
                raise missing_scopes("files:read")
            async for chunk in answer.content.iter_any():
                content += chunk
                check_download_size(attachment, len(content))
    except (aiohttp.ClientError, TimeoutError) as error:
        raise unreachable(type(error).__name__) from None
    return bytes(content)
