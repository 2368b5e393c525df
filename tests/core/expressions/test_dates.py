import pytest

from automate.core.expressions import Scope, compile_value
from tests.support.templates import refusal


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("20261001 | date: '%F'", "2026-10-01"),
        ("'20261001' | date: '%F'", "2026-10-01"),
        ("0 | date: '%F %R %s %L %:z %%s'", "1970-01-01 01:00 0 000 +01:00 %s"),
        ("'Thu, 01 Oct 2026 23:30:00 GMT' | date", "2026-10-02T01:30:00+02:00"),
        ("'2026-10-01' | date: '%F', timezone: 'America/New_York'", "2026-10-01"),
        ("'2026-10-01 09:00' | date: timezone: 'Asia/Tokyo' | date: timezone: 'UTC'", "2026-10-01T00:00:00Z"),
        ("'03/04/2026' | date: '%B', '%m/%d/%Y'", "March"),
        ("nil | date: '%F' | default: 'never'", "never"),
        ("'2027-03-27T09:00' | date_add: '24h'", "2027-03-28T10:00:00+02:00"),
        ("'2027-03-27T02:30' | date_add: 1, 'day'", "2027-03-28T03:30:00+02:00"),
        ("'2027-10-31T02:30+02:00' | date_add: 3600", "2027-10-31T02:30:00+01:00"),
        ("'2028-02-29' | date_add: '1 year'", "2029-02-28T00:00:00+01:00"),
        ("'2027-01-02' | date_add: '-1d 12h'", "2026-12-31T12:00:00+01:00"),
        ("'2027-03-29' | date_diff: '2027-03-28', 'hours'", 23),
        ("'2027-03-29' | date_diff: '2027-03-28', 'days'", 1),
        ("'2027-03-28T12:00' | start_of: 'day'", "2027-03-28T00:00:00+01:00"),
    ],
)
def test_dates_follow_the_workflows_time_zone(expression, result):
    scope = Scope()
    scope.timezone = "Europe/Berlin"
    assert compile_value(f"{{{{ {expression} }}}}")(scope) == result


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("'03/04/2026' | date: '%F'", "ambiguous"),
        ("'31/02/2026' | date: '%F', '%d/%m/%Y'", "in the format"),
        ("'now' | date: 'YYYY-MM-DD'", "not a date format"),
        ("'now' | date: timezone: 'Berlin'", "not a time zone"),
        ("'now' | date_add: '3 fortnights'", "not a unit"),
        ("'now' | date_add: '9000 years'", "outside the years"),
    ],
)
def test_date_is_not_guessed(expression, message):
    assert message in refusal(f"{{{{ {expression} }}}}")
