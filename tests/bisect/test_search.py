from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from tokscan._bisect.search import next_releases
from tokscan._shrink.cutting.minimise import minimise

RELEASES = list(range(40))
some = st.sets(st.sampled_from(RELEASES), max_size=6)


def search(changes, untestable):
    def era(release):
        return sum(change <= release for change in changes)

    tested, refused = set(), set()
    while batch := next_releases(RELEASES, tested, refused, lambda a, b: era(a) != era(b)):
        refused |= untestable.intersection(batch)
        tested |= set(batch) - untestable
    return sorted(tested), era


@given(changes=some, untestable=some)
@settings(derandomize=True, deadline=None, database=None)
def test_every_change_is_narrowed_as_far_as_testable_releases_allow(changes, untestable):
    tested, era = search(changes, untestable)
    usable = [release for release in RELEASES if release not in untestable]
    found, real = ([(a, b) for a, b in pairwise(each) if era(a) != era(b)] for each in (tested, usable))
    assert found == real


def test_one_change_takes_a_logarithmic_number_of_releases():
    assert max(len(search({change}, set())[0]) for change in RELEASES) == 8


@given(needed=some)
@settings(derandomize=True, deadline=None, database=None)
def test_minimise_leaves_exactly_what_is_needed(needed):
    assert minimise(RELEASES, needed.issubset) == sorted(needed)
