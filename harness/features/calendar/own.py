"""The mark by which the coach knows its own events, wherever they have been copied."""

UID_SUFFIX = "@cas-coach"
