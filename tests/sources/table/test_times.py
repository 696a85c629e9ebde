from datetime import UTC, date, datetime, time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peerwell.errors import InputError
from peerwell.records import Post
from peerwell.sources import ReadOptions, read_rows

INSTANT = datetime(2023, 11, 14, 22, 13, 20, tzinfo=UTC)


def times(*cells, **options):
    rows = [{"author": "ann", "created_at": cell} for cell in cells]
    records = read_rows(rows, ReadOptions(**options))
    return [post.created_at for post in records if isinstance(post, Post)]


@pytest.mark.parametrize(
    "cell",
    [
        *(1700000000, 1700000000.0, "1700000000", "1700000000,0", 1700000000000, 1.7e18),
        *("2023-11-14T22:13:20Z", "2023-11-14 23:13:20+01:00", "2023-11-14 22:13:20 UTC"),
        *("14/11/2023 22:13:20", "11/14/23 10:13:20 PM", "14.11.2023, 22:13:20"),
        *("2023/11/14 22:13:20", "2023年11月14日 22:13:20", "20231114221320"),
        *("14-Nov-23 22:13:20", "November 14th, 2023 at 10:13:20 pm", 45244.9259259259),
        "Tue Nov 14 22:13:20 +0000 2023",
        "Tue Nov 14 2023 23:13:20 GMT+0100 (Central European Standard Time)",
    ],
)
def test_spellings_of_one_instant(cell):
    assert times(cell) == [INSTANT]


def test_the_named_zone_applies_only_to_times_without_one():
    cells = "2023-11-14 16:13:20", "2023-11-14 16:13:20 CST", "2023-11-14T22:13:20Z", 1700000000
    assert times(*cells, timezone="America/Chicago") == [INSTANT] * 4


def test_a_later_date_settles_the_order_of_earlier_ones():
    assert [t.month for t in times("03/04/2024", "2024-01-01", "13/05/2024")] == [4, 1, 5]
    assert [t.month for t in times("03/04/2024", "05/13/2024")] == [3, 5]
    assert times("03/04/2024", date_order="mdy")[0].month == 3


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/01/2024", "03/04/2024"], "row 2: '03/04/2024' could have.*--date-order"),
        (["13/04/2024", "04/13/2024"], "row 2: .*not a date in dmy order"),
        (["2024-01-01 10:00 CST"], "row 1: CST could be.*--timezone"),
        (["March 2024"], "not a date"),
        (["10:30"], "not a date"),
        (["03 04 2024"], "--date-order"),
        (["24-03-21", "24-04-01"], "row 1: '24-03-21' could have.*ymd"),
        (["13/04/24", "24/04/31"], "row 2: .*not a date in dmy order.*--date-order"),
        ([17], "not a date"),
        (["0001-01-01"], "not a date"),
    ],
)
def test_dates_are_never_guessed(cells, message):
    with pytest.raises(InputError, match=message):
        times(*cells)


@pytest.mark.parametrize(
    ("cells", "order"),
    [
        (["24-04-01", "24-03-13"], "ymd"),
        (["01-04-24", "13-03-24"], "dmy"),
        (["04-01-24", "03-13-24"], None),
        (["01-04-24", "13-03-2024"], None),
        (["01/04/24", "13/03/24"], None),
    ],
)
def test_years_of_two_digits(cells, order):
    days = [f"{moment:%F}" for moment in times(*cells, date_order=order)]
    assert days == ["2024-04-01", "2024-03-13"]


@pytest.mark.parametrize(
    "day",
    [
        "14/11/2023",
        "2023-11-14 00:00:00",
        "11/14/2023 12:00 AM",
        45244,
        "20231114",
        date(2023, 11, 14),
    ],
)
@pytest.mark.parametrize(
    "clock",
    ["22:00:00", "10 PM", "22.00", "22h00", 2200, 22 / 24, "0,916666667", time(22), 1699999200],
)
def test_date_and_time_may_be_two_columns(day, clock):
    [post] = read_rows([{"User": "ann", "Date": day, "Time": clock}])
    assert post.created_at == INSTANT.replace(minute=0, second=0)


def test_a_time_of_day_that_is_not_understood_is_not_dropped():
    with pytest.raises(InputError, match=r"row 1: .*teatime"):
        list(read_rows([{"User": "ann", "Date": "14/11/2023", "Time": "teatime"}]))


@settings(derandomize=True, database=None, deadline=None)
@given(
    st.integers(10**9, 3 * 10**9),
    st.sampled_from(["%d/%m/%Y %H:%M:%S", "%d.%m.%y %H:%M:%S", "%b %d, %Y %I:%M:%S %p", "%c"]),
)
def test_any_instant_survives_being_written(seconds, spelling):
    instant = datetime.fromtimestamp(seconds, UTC)
    assert times(instant.strftime(spelling), seconds, date_order="dmy") == [instant] * 2
