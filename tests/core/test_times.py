from datetime import UTC, datetime

import pytest

from automate.core.errors import InvalidInput
from automate.core.times import describe_duration, iso, parse_duration, parse_time


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("90s", 90),
        ("15m", 900),
        ("1d 2h", 93600),
        ("1h30m", 5400),
        ("2 Hours", 7200),
        ("1.5h", 5400),
        (0.5, 0.5),
        ("30", 30),
    ],
)
def test_duration_is_read(value, seconds):
    assert parse_duration(value) == seconds


@pytest.mark.parametrize(
    "value", ["", None, True, -1, "-5m", "1 month", "1h 30", "1,5h", "soon", float("nan"), 10**400, []]
)
def test_bad_duration_is_refused(value):
    with pytest.raises(InvalidInput, match="duration"):
        parse_duration(value)


@pytest.mark.parametrize(("seconds", "text"), [(0, "0s"), (0.2, "200ms"), (90.5, "1m 30.5s"), (93600, "1d 2h")])
def test_described_duration_reads_back(seconds, text):
    assert describe_duration(seconds) == text
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    "value",
    [
        "2026-10-01T10:00:00Z",
        " 2026-10-01t10:00:00.000z ",
        "2026-10-01 12:00",
        "2026-10-01 10:00:00 UTC",
        "2026-10-01 06:00:00 -0400",
        "20261001T100000Z",
        "Thu, 01 Oct 2026 10:00:00 GMT",
        "Thu, 1 Oct 2026 10:00:00 -0000",
        "1 Oct 2026 03:00 -0700 (PDT)",
        1790848800,
        "1790848800",
        1790848800000,
    ],
)
def test_time_is_read(value):
    assert parse_time(value, "Europe/Berlin") == datetime(2026, 10, 1, 10, tzinfo=UTC)


@pytest.mark.parametrize("value", ["03/04/2026", "3.4.26", "03-04-2026 10:00", "2026", "202610", 20261001120000])
def test_ambiguous_time_is_refused_by_name(value):
    with pytest.raises(InvalidInput, match=f"{value}.* is ambiguous"):
        parse_time(value, "UTC")


@pytest.mark.parametrize(
    "value", [None, "", True, "2026-02-30", "20261341", "1 Oct 2026 3:00 PM", "1 Oct 2026 03:00 CEST", 1e30, {}]
)
def test_unreadable_time_is_refused(value):
    with pytest.raises(InvalidInput, match="Cannot read"):
        parse_time(value, "UTC")


@pytest.mark.parametrize("zone", ["Mars/Base", "Europe", "../x", ""])
def test_unknown_zone_is_refused(zone):
    with pytest.raises(InvalidInput, match="not a time zone"):
        parse_time(0, zone)


def test_iso_is_utc():
    assert iso(1790848800.25) == "2026-10-01T10:00:00.250Z"
