"""Time zones as people name them: "Europe/Berlin", "São Paulo", "PST", "GMT+2", "Japan"."""

import re
import unicodedata
from collections import defaultdict
from datetime import datetime
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo, available_timezones

from harness.common.errors import AmbiguousValue, CoachError
from harness.common.words import one_line

MAX_CITIES = 12
_OTHER_NAMES = {
    "UTC": "z, zulu",
    "America/New_York": "et, est, edt, eastern, us eastern, east coast, nyc, new york city, "
    "boston, washington dc, dc, philadelphia, atlanta, miami, orlando, tampa, pittsburgh, "
    "baltimore, charlotte, raleigh, cleveland, columbus, cincinnati, brooklyn",
    "America/Chicago": "ct, cst, cdt, central, us central, dallas, houston, austin, san antonio, "
    "minneapolis, milwaukee, nashville, new orleans, st louis, kansas city",
    "America/Denver": "mt, mst, mdt, mountain, us mountain, salt lake city, albuquerque, colorado",
    "America/Los_Angeles": "pt, pst, pdt, pacific, us pacific, west coast, la, sf, san francisco, "
    "seattle, san diego, portland, las vegas, sacramento, oakland, palo alto, california",
    "America/Anchorage": "akst, akdt",
    "Pacific/Honolulu": "hst",
    "America/Toronto": "ottawa, quebec",
    "America/Edmonton": "calgary",
    "America/Halifax": "adt, atlantic",
    "America/St_Johns": "nst, ndt",
    "America/Sao_Paulo": "brt, rio, rio de janeiro, brasilia, belo horizonte",
    "America/Mexico_City": "guadalajara",
    "America/Bogota": "medellin",
    "America/Guayaquil": "quito",
    "Europe/London": "bst, uk, british, british summer, britain, united kingdom, england, "
    "scotland, wales, manchester, edinburgh, glasgow, bristol, leeds, liverpool, cardiff, oxford",
    "Europe/Dublin": "irish, cork, galway",
    "Europe/Lisbon": "wet, western european, porto",
    "Europe/Berlin": "cet, cest, mez, mesz, central european, germany, german, munich, munchen, "
    "hamburg, frankfurt, cologne, koln, stuttgart, dusseldorf, leipzig, dresden, bonn",
    "Europe/Paris": "french, lyon, marseille, toulouse, bordeaux",
    "Europe/Madrid": "spain, barcelona, valencia, seville, malaga",
    "Europe/Rome": "roma, milan, milano, naples, turin, florence, venice",
    "Europe/Zurich": "geneva, basel, bern, lausanne",
    "Europe/Vienna": "wien, salzburg, graz",
    "Europe/Amsterdam": "rotterdam, the hague, utrecht, eindhoven",
    "Europe/Brussels": "antwerp, ghent",
    "Europe/Warsaw": "krakow, wroclaw, gdansk",
    "Europe/Stockholm": "gothenburg, malmo",
    "Europe/Athens": "eet, eest, eastern european",
    "Europe/Kyiv": "ukraine, lviv",
    "Europe/Moscow": "msk, st petersburg, saint petersburg",
    "Europe/Istanbul": "ankara, izmir",
    "Africa/Johannesburg": "sast, cape town, durban, pretoria",
    "Africa/Lagos": "wat, abuja",
    "Asia/Dubai": "gulf, uae, abu dhabi",
    "Asia/Qatar": "doha",
    "Asia/Riyadh": "jeddah",
    "Asia/Karachi": "pkt, lahore, islamabad",
    "Asia/Kolkata": "ist, indian, mumbai, bombay, delhi, new delhi, bangalore, bengaluru, chennai, "
    "hyderabad, pune, ahmedabad",
    "Asia/Ho_Chi_Minh": "hanoi, ho chi minh city",
    "Asia/Jakarta": "wib",
    "Asia/Makassar": "bali",
    "Asia/Singapore": "sgt",
    "Asia/Hong_Kong": "hkt",
    "Asia/Shanghai": "china, beijing, shenzhen, guangzhou, chengdu, hangzhou",
    "Asia/Seoul": "kst, korea, south korea, busan",
    "Asia/Tokyo": "jst, osaka, kyoto, yokohama",
    "Australia/Perth": "awst",
    "Australia/Adelaide": "acst, acdt",
    "Australia/Sydney": "aet, aest, aedt, australian eastern",
    "Pacific/Auckland": "nzt, nzst, nzdt, wellington, christchurch",
}
"""An abbreviation means its region's clocks: people write "PST" in July too."""
_PART_HOURS = {
    "+3:30": "Asia/Tehran",
    "+4:30": "Asia/Kabul",
    "+5:30": "Asia/Kolkata",
    "+5:45": "Asia/Kathmandu",
    "+6:30": "Asia/Yangon",
    "+8:45": "Australia/Eucla",
    "+9:30": "Australia/Darwin",
    "-9:30": "Pacific/Marquesas",
}
"""Places that keep such an offset all year, since IANA has fixed zones only for whole hours."""


def find_zone(name: str) -> ZoneInfo | None:
    """Some places are also ordinary words ("Wake", "Christmas"), so the caller needs a reason to
    take a word of a sentence for a zone."""
    words = _plain(name)
    if offset := re.fullmatch(r"(?:utc|gmt)? ?([+-]) ?(\d\d?)(?::?(\d\d))?", words):
        sign, hours, minutes = offset[1], int(offset[2]), int(offset[3] or 0)
        # The sign in an Etc name is the opposite of everyone else's.
        fixed = f"etc/gmt{'-' if sign == '+' else '+'}{hours}" if hours else "utc"
        key = _PART_HOURS.get(f"{sign}{hours}:{minutes}") if minutes else _iana().get(fixed)
    else:
        place = re.sub(r"(?: (?:standard|daylight))? time(?: ?zone)?$", "", words)
        key = _spoken().get(words) or _spoken().get(place)
    return ZoneInfo(key) if key else None


def parse_zone(text: str) -> ZoneInfo:
    """For what a person typed."""
    if zone := find_zone(text):
        return zone
    if several := _countries().get(_plain(text)):
        cities = {key.rpartition("/")[2].replace("_", " "): key for key in _distinct(several)}
        raise AmbiguousValue(
            f"{text.strip()} has several time zones.",
            text,
            cities,
            remedy=f"Name a city, such as {', '.join(list(cities)[:3])}.",
        )
    raise _unknown(text)


def parse_iana_zone(text: str) -> ZoneInfo:
    """For configuration, where "EST" is IANA's fixed zone. Any case, or just the city."""
    if key := _iana().get(_plain(text)):
        return ZoneInfo(key)
    raise _unknown(text)


def zone_names() -> list[str]:
    """For a list to choose from: the zones that some country keeps."""
    return sorted({key for keys in _countries().values() for key in keys})


def _distinct(keys: list[str]) -> list[str]:
    """One zone for each way of setting the clocks, the best known first."""
    year, by_offsets = datetime.now(ZoneInfo("UTC")).year, dict[tuple[object, ...], str]()
    for key in sorted(keys, key=lambda key: key not in _OTHER_NAMES):
        seasons = (datetime(year, month, 15, tzinfo=ZoneInfo(key)) for month in (1, 7))
        by_offsets.setdefault(tuple(each.utcoffset() for each in seasons), key)
    return list(by_offsets.values())[:MAX_CITIES]


def _unknown(text: str) -> CoachError:
    return CoachError(
        f"I don't know the time zone “{one_line(text, 60)}”.",
        remedy="Use a name such as Europe/Berlin or America/New_York.",
    )


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold().replace("−", "-"))
    return " ".join(re.sub("[\u0300-\u036f.“”\"'’]", "", letters).replace("_", " ").split())


@cache
def _iana() -> dict[str, str]:
    keys = sorted(available_timezones() - {"localtime", "Factory"}, reverse=True)
    cities = {_plain(key.rpartition("/")[2]): key for key in keys if "Etc/" not in key}
    return cities | {_plain(key): key for key in keys}


@cache
def _countries() -> dict[str, list[str]]:
    def rows(name: str) -> list[list[str]]:
        lines = files("tzdata.zoneinfo").joinpath(name).read_text("utf-8").splitlines()
        return [line.split("\t") for line in lines if not line.startswith("#")]

    names, zones = {row[0]: _plain(row[1]) for row in rows("iso3166.tab")}, defaultdict(list)
    for code, _, key, *_ in rows("zone.tab"):
        zones[names[code]].append(key)
    return dict(zones)


@cache
def _spoken() -> dict[str, str]:
    countries = {name: keys[0] for name, keys in _countries().items() if len(keys) == 1}
    others = {name: key for key, names in _OTHER_NAMES.items() for name in names.split(", ")}
    return _iana() | countries | others
