from itertools import count
from types import SimpleNamespace

from auditor.domain.entries import Part
from auditor.util.cache import Cache, cached
from tests.samples import answer


def test_a_value_is_kept_until_what_it_depends_on_changes():
    cache, work = Cache(), count().__next__
    assert [cache.get("key", work, depends_on=basis) for basis in "aabba"] == [0, 0, 1, 1, 2]


def test_a_cached_function_is_keyed_by_its_owner_and_arguments():
    calls = count()
    numbered = cached(lambda owner, name: next(calls))
    one, other = (SimpleNamespace(cache=Cache()) for _ in range(2))
    asked = [(one, "a"), (one, "b"), (one, "a"), (other, "a")]
    assert [numbered(*call) for call in asked] == [0, 1, 0, 2]


def test_labels_leave_a_snapshots_cache_and_a_renaming_empties_it(project, truth):
    data = project.store.last_change(Part.DATA)
    answer(project.review("ana", seed=1), truth, 1)
    cache = project.snapshot().cache
    answer(project.review("ana", seed=1), truth, 1)
    assert project.snapshot().cache is cache
    assert project.store.last_change(Part.REVIEWS) > data == project.store.last_change(Part.DATA)
    project.rename("model", "alpha", "first")
    assert project.snapshot().cache is not cache
