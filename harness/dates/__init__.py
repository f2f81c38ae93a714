"""Dates, times and lengths as people type them.

The grammar is closed: every word must be understood, so a phrase is never half read. A `read_`
function returns None for words of another kind; a `parse_` function raises `CoachError`.
"""
