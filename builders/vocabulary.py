"""Rebuilds feature version 2's words for units and dates: python -m builders.vocabulary FILE

The words are those of Unicode's CLDR, through Babel, and the conversions are Pint's. They are
stored, so that an upgrade of either can't change what a model computes.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from babel import Locale
from pint import UnitRegistry

from paraspark.model.text.spelling import canonical, unmarked

LOCALES = [Locale.parse(name) for name in ("en", "en_GB", "es", "es_MX", "ar", "ar_SY", "ar_MA")]
METRIC = {
    "length": "kilometer meter centimeter millimeter",
    "mass": "tonne kilogram gram milligram microgram",
    "volume": "liter centiliter milliliter cubic-meter",
    "area": "square-kilometer square-meter hectare",
    "duration": "week day hour minute second millisecond",
    "digital": "terabyte gigabyte megabyte kilobyte gigabit megabit kilobit",
    "speed": "kilometer-per-hour meter-per-second",
    "power": "gigawatt megawatt kilowatt watt milliwatt",
    "energy": "kilowatt-hour kilocalorie kilojoule",
    "electric": "volt milliampere ampere",
    "frequency": "gigahertz megahertz kilohertz hertz",
    "temperature": "celsius",
    "concentr": "percent",
}
ROUGH = {
    "length": "mile yard foot inch",
    "mass": "pound ounce",
    "volume": "gallon pint cup tablespoon teaspoon",
    "area": "acre square-foot",
    "duration": "century decade year month",
    "speed": "mile-per-hour",
    "temperature": "fahrenheit",
}
# Exchange rates change, so each currency is a scale of its own.
CURRENCIES = {
    "dollar": "$ usd dollar dollars buck bucks dólar dólares دولار دولارات",
    "peso": "$ mxn peso pesos بيزو",
    "euro": "€ eur euro euros يورو",
    "pound": "£ gbp egp pound pounds quid libra libras جنيه جنيهات",
    "yen": "¥ jpy yen yenes ين",
    "riyal": "sar riyal riyals ريال ريالات",
    "dirham": "aed dirham dirhams درهم دراهم",
    "dinar": "dinar dinars dinares دينار دنانير",
    "lira": "lira liras ليرة ليرات",
    "rupee": "₹ inr rupee rupees rupia rupias روبية",
}
CENTS = "¢ cent cents centavo centavos céntimo céntimos سنت"
# What people write, and CLDR does not list.
COLLOQUIAL = {
    "kilogram": "kilo kilos kgs كيلو كيلوغرامات كيلوجرام كجم كغ كيلوات",
    "kilometer": "kms كيلو كيلومترات",
    "gram": "gr grs جرام جرامات غرامات غ جم",
    "milligram": "ملغ ملجم مليجرام مليغرام مليغرامات",
    "microgram": "mcg",
    "tonne": "ton tons tonelada toneladas طن أطنان",
    "liter": "lt lts لترات ليتر",
    "milliliter": "cc مل مليلترات",
    "pound": "lbs",
    "hour": "hs hrs",
    "minute": "mins دقايق",
    "day": "تيام",
    "month": "شهور",
    "year": "عام أعوام سنين",
    "gigabyte": "gig gigs giga gigas جيجا غيغا جيجابايت",
    "megabyte": "mega megas ميجا ميغا",
    "celsius": "celsius centígrados degreesc مئوية",
    "fahrenheit": "fahrenheit degreesf فهرنهايت",
    "percent": "pct porciento بالمئة بالمائة بالمية فيالمئة فيالمائة فيالمية",
    "kilometer-per-hour": "kph kmh kmperhour kmporhora كمفيالساعة كيلومترافيالساعة",
    "mile-per-hour": "milesanhour",
}
DUALS = {"year": "سنتين عامين عامان", "minute": "دقيقتين", "kilogram": "كيلوين"}
# After a number, these are mostly other words.
NO_UNITS = frozenset("in a c d y w pt ac dec dc cta mo p t usc ث د س ي".split())
BY_CASE = frozenset("MB Mb GB Gb kB MW mW".split())


def units() -> dict[str, object]:
    registry: UnitRegistry[float] = UnitRegistry()
    table, spellings, duals = {}, defaultdict(set), defaultdict(set)
    for rough, groups in ((False, METRIC), (True, ROUGH)):
        for group, name in ((g, n) for g, names in groups.items() for n in names.split()):
            unit = name.replace("-per-", "/").replace("-hour", "_hour").replace("-", " ")
            unit = unit.replace("decade", "decayear")  # Pint's decade is a factor of ten.
            zero, one = (registry.Quantity(x, unit).to_base_units().magnitude for x in (0, 1))
            scale = name.removeprefix("milli") if group == "electric" else group
            table[name] = [scale, f"{one - zero:.12g}", f"{zero:.12g}", rough]
            for count, word in _words_for(f"{group}-{name}"):
                if count == "two" and word.endswith("ان") and name != "acre":  # That is فدان.
                    duals[word].add(name)
                    duals[f"{word[:-2]}ين"].add(name)
                else:
                    spellings[word].add(name)
    spellings["m"] = {"meter"}  # In Spanish it is also short for a month.
    for name, words in CURRENCIES.items():
        table[f"money {name}"] = [f"money {name}", "1", "0", False]
        for word in words.split():
            spellings[word].add(f"money {name}")
    for name in ("dollar", "peso", "euro"):
        table[f"cent {name}"] = [f"money {name}", "0.01", "0", False]
        for word in CENTS.split():
            spellings[word].add(f"cent {name}")
    for extra, known in ((COLLOQUIAL, spellings), (DUALS, duals)):
        for name, word in ((n, w) for n, words in extra.items() for w in words.split()):
            known[word].add(name)
    return {"units": table, "spellings": _folded(spellings), "duals": _folded(duals)}


def _words_for(key: str) -> Iterator[tuple[str, str]]:
    for locale in LOCALES:
        patterns = locale._data["unit_patterns"].get(key, {})  # Babel only formats with them.
        for length in ("long", "short"):
            for count, pattern in patterns.get(length, {}).items():
                if count != "per":
                    yield count, "".join(pattern.replace("{0}", "").split()).rstrip(".")


def _folded(spellings: dict[str, set[str]]) -> dict[str, list[str]]:
    folded: dict[str, set[str]] = defaultdict(set)
    for word, names in spellings.items():
        folded[unmarked(canonical(word))] |= names
    folded |= {word: spellings[word] for word in BY_CASE if word in spellings}
    return {word: sorted(folded[word]) for word in sorted(folded) if word not in NO_UNITS}


def calendar() -> dict[str, dict[str, int]]:
    def names(part: str, width: str, first: int) -> dict[str, int]:
        return {
            unmarked(name).rstrip("."): number - first + 1
            for locale in LOCALES
            for number, name in getattr(locale, part)["format"][width].items()
            if " " not in name
        }

    return {
        "months": names("months", "wide", 1),
        "short_months": {k: v for k, v in names("months", "abbreviated", 1).items() if k.isascii()},
        "weekdays": names("days", "wide", 0) | {"الاتنين": 1, "التلات": 2},
    }


if __name__ == "__main__":
    text = json.dumps(units() | calendar(), ensure_ascii=False, separators=(",", ":"))
    Path(sys.argv[1]).write_text(text.replace("],", "],\n") + "\n", encoding="utf-8")
