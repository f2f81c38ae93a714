"""The database's own full-text index of a table's `words` column.

Text is folded and split here, since PostgreSQL folds accents only with an extension. The database
adds English stemming. Migrations make the indexes: FTS5 tables kept by triggers, or GIN.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from sqlalchemy import Connection, Select, Table, column, func, literal_column, select, table

MAX_WORD_CHARS = 40
_INDEX_NAME = re.compile(r"\w+_fts(_[a-z]+)?")
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_WORD = re.compile(rf"([{_UNSPACED}]+)|[^\W_{_UNSPACED}]+")
UNSTROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})


def words_in(text: str) -> list[str]:
    """Each once, without case or accents."""
    return list(dict.fromkeys(_split(_fold(text))))


def indexed(*texts: str) -> str:
    """The value of a `words` column."""
    return " ".join(words_in(" ".join(texts)))


def holding(db: Connection, rows: Table, words: Sequence[str]) -> Select[int]:
    """The ids of the rows that hold all the words, newest first. They come from `words_in`."""
    if db.dialect.name == "sqlite":
        name = f"{rows.name}_fts"
        index = table(name, column("rowid"), column(name))
        query = " ".join(f'"{word}"' for word in words)
        # Adding 0 keeps the planner from asking the index once for each of a person's rows.
        found = select(rows.c.id).join_from(index, rows, rows.c.id == index.c.rowid + 0)
        return found.where(index.c[name].match(query)).order_by(index.c.rowid.desc())
    english = literal_column("'english'", rows.c.words.type)
    wanted = func.plainto_tsquery(english, " ".join(words))
    is_held = func.to_tsvector(english, rows.c.words).bool_op("@@")(wanted)
    # Ordered by the bare id, PostgreSQL may walk the whole table in place of the index.
    return select(rows.c.id).where(is_held).order_by((rows.c.id + 0).desc())


def is_index(name: str | None) -> bool:
    """Whether a table or index of that name is one of these, or FTS5's storage for one."""
    return bool(_INDEX_NAME.fullmatch(name or ""))


def index_tables(db: Connection) -> list[str]:
    if db.dialect.name != "sqlite":
        return []
    virtual = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE%'"
    return list(filter(is_index, db.exec_driver_sql(virtual).scalars()))


def drop_deleted_words(db: Connection) -> None:
    """FTS5 only marks a row as deleted. Its words stay in the file until the index is merged."""
    for name in index_tables(db):
        db.exec_driver_sql(f"INSERT INTO {name}({name}) VALUES ('optimize')")


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text).casefold().translate(UNSTROKED)
    bare = "".join(c for c in letters if not unicodedata.category(c).startswith("M"))
    return unicodedata.normalize("NFC", bare)


def _split(folded: str) -> Iterator[str]:
    for found in _WORD.finditer(folded):
        if run := found[1]:
            # These scripts mark no end of a word, so each letter and each pair counts as one.
            yield from (run[at : at + size] for size in (2, 1) for at in range(len(run)))
        else:
            yield found[0][:MAX_WORD_CHARS]
