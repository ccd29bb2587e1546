"""Damage that keeps enough of a file's structure to get past the first check."""

import copy
import io
import zipfile

ODD_TEXTS = [
    *["", " ", "\n", "\r", "\0", "\x1f", "\u2028", "\ufeff", "\ud83d", "é", "📉", "İ", "ß", "\xa0"],
    *['"', '""', '"a', "'", "'=1", ",", ";", "|", "\t", "@", "&#xD800;", "&#99999999999;", "<p>"],
    *["0", "1", "-1", "00", "1.0", "1,234", "1.234,5", "1e5", "1e999", "8.55029E+17", "9" * 400],
    *["9" * 5000, "9" * 400 + ".0", "²", "٣", "①", "½", "nan", "inf", "-", ".", ":", "(1)", "1_0"],
    *["0001-01-01", "9999-12-31T23:59:59-23:00", "0001-01-01T00:00:00+14:00", "2012-02-30"],
    *["03/04/2012", "13/04/2012", "04/13/12", "1.2.03 4.05", "Feb-12", "2012M13", "201213"],
    *["26 Jul 2012 10:09 +9999", "26 Jul 2012 25:61", "Jul 99999999999", "2012-07-26 10:09 A/B"],
    *["Thu Jul 26 10:09:00 +0000 2012", "Thu Foo 26 10:09:00 PDT 2012", "1343297340", "41116.5"],
    *["2012-07-26T10:09:00", "2012-07-26T24:00:00Z", "10:09", "+99:99", "Europe/", "../x", "CET"],
    *["٢٠١٢-٠٧-٢٦", "²²/03/2012", "May 1e400", "1 May inf", "1899-12-31", "2099-12-31 23:59 PST"],
    *["positive", "skip", "Ticker", "Date", "ESI", "EA", "USD", "Close", "x" * 70_000],
]
NAMES = """id time text date year month day timezone label value close series country source url
lang data meta payload commit record tweet user statuses columns index includes did 1 a.b 0
topic direction relevant hour""".split()  # noqa: SIM905
ODD_NUMBERS = [0, 1, -1, 2, 3, 255, 2**31, 2**63 - 1, -(2**63), 2**64 - 1, 0.5, -1e308, 1e308, 1e38]
ODD_VALUES = [None, True, False, [], {}, [[]], [{}], [None], ["a"], {"a": {}}, float("nan")]


def odd_value(random):
    return copy.deepcopy(random.choice(random.choice([ODD_TEXTS, ODD_NUMBERS, ODD_VALUES])))


def mutated(value, random, odd=odd_value):
    """Plain data with one part replaced, dropped, renamed, repeated or wrapped."""
    if not isinstance(value, dict | list) or not value or random.random() < 0.08:
        return random.choice([odd(random), odd(random), odd(random), [value], {"data": value}])
    value = copy.copy(value)
    key = random.choice(list(value) if isinstance(value, dict) else range(len(value)))
    roll = random.random()
    if roll < 0.8:
        value[key] = mutated(value[key], random, odd)
    elif roll < 0.9:
        del value[key]
    elif isinstance(value, dict):
        value[random.choice(NAMES)] = value.pop(key) if roll < 0.95 else value[key]
    else:
        value.insert(key, value[key])
    return value


def garbled(data, random):
    """Bytes with a few changed, dropped, repeated or cut off."""
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(data) + 1)
        end = at + random.choice([1, 1, 4, 40])
        piece = random.choice(ODD_TEXTS[:60]).encode(errors="surrogatepass")
        data = random.choice(
            [
                data[:at] + random.randbytes(1) + data[at + 1 :],
                data[:at] + random.randbytes(1) + data[at + 1 :],
                data[:at] + b"\xff\xff\xff\x7f" + data[at + 4 :],
                data[:at] + piece + data[at:],
                data[:at] + data[end:],
                data[:end] + data[at:],
                data[:at],
            ]
        )
    return data


def zipped(members, method=zipfile.ZIP_STORED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}
