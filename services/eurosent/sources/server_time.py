"""Check our clock against the `Date` of a server's answer.

When the clock is far from where a source has read to, either we were stopped for a while or the
clock is wrong. Trusting a clock that runs ahead would close future buckets for good.
"""

from collections.abc import Mapping

from eurosent.runtime.outgoing import header_time
from eurosent_core.alerts.explain import duration

# Our clock is doubted only after a jump this large, since a cache may repeat an old date.
LEAP_S = 900
TOLERANCE_S = 120
# A server that names a time before 2020 has no clock at all.
EARLIEST_DATE = 1_577_836_800


def clock_lead(headers: Mapping[str, str], now: float, covered_to: int | None) -> int:
    """How far our clock is ahead of the server's, or 0 if there is no reason to doubt it.

    >>> answer, t = {"Date": "Fri, 15 Jan 2027 08:00:00 GMT", "Age": "400"}, 1_800_000_000
    >>> clock_lead(answer, t + 5400, t), clock_lead(answer, t + 5400, t + 5000)
    (5000, 0)
    >>> clock_lead(answer, t - 2600, t), clock_lead({}, t, 0)
    (-3000, 0)
    """
    date, age = header_time(headers, "Date") or 0, headers.get("Age", "0")
    leap_s = now - (covered_to or 0)
    if date < EARLIEST_DATE or abs(leap_s) < LEAP_S or not (age.isdecimal() and len(age) < 12):
        return 0
    lead_s = int(now) - date - int(age)
    return lead_s if abs(lead_s) > TOLERANCE_S and (lead_s > 0) == (leap_s > 0) else 0


def clock_warning(lead_s: int) -> str:
    if not lead_s:
        return ""
    way = "ahead of" if lead_s > 0 else "behind"
    return (
        f"This machine's clock is {duration(abs(lead_s))} {way} the server's. Set it, unless it is "
        "the server's that is wrong."
    )
