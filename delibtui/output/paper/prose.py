"""Small pieces of English."""

from collections.abc import Iterable
from datetime import date

SMALL = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def series(items: Iterable[str], last: str = "and") -> str:
    """Items that hold commas are set apart by semicolons."""
    *most, final = list(dict.fromkeys(items))
    if any(", " in item for item in (*most, final)) and most:
        return f"{'; '.join(most)}; {last} {final}"
    return f"{', '.join(most)} {last} {final}" if most else final


def counted(count: float, noun: str, plural: str = "") -> str:
    number = SMALL[int(count)] if count < len(SMALL) else f"{count:,.0f}"
    return f"{number} {noun if count == 1 else plural or noun + 's'}"


def spanned(counts: Iterable[int], noun: str) -> str:
    least, most = min(found := list(counts)), max(found)
    return counted(most, noun) if least == most else f"{least:,} to {most:,} {noun}s"


def dated(times: Iterable[str]) -> str:
    """From ISO times, in UTC."""
    days = sorted({date.fromisoformat(time[:10]) for time in times})
    first, last = (f"{day.day} {day:%B %Y}" for day in (days[0], days[-1]))
    return f"on {first}" if first == last else f"between {first} and {last}"
