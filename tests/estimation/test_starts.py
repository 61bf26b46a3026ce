"""When a climb from several starts ends, on made-up maxima."""

from itertools import count, cycle

import pytest

import toricperm as tp
from toricperm.estimation.starts import until_best_recurs


def climbs(values):
    values = iter(values)
    return lambda distance: (value := next(values), value)


def test_starts_that_agree_end_at_the_number_asked_for():
    found = until_best_recurs(climbs(cycle([-7.0])), 5)
    assert (found.tried, found.maxima, found.notes) == (5, (-7.0,), ())


def test_after_a_disagreement_the_best_must_be_met_three_times():
    found = until_best_recurs(climbs(cycle([-9.0] * 3 + [-7.0] + [-9.0] * 7)), 5)
    assert (found.tried, found.maxima, found.best) == (26, (-7.0, -9.0), [-7.0] * 3)


def test_a_maximum_that_never_recurs_is_reported_as_doubtful():
    found = until_best_recurs(climbs(count()), 5)
    assert found.tried == 100 and "a higher one may well exist" in found.notes[0]


def test_a_maximum_that_has_not_recurred_when_the_work_runs_out_is_refused():
    with pytest.raises(tp.TooLarge, match="No two of 5 starts"):
        until_best_recurs(climbs(count()), 5, lambda: True)
