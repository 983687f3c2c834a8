"""Datasets against plain lists."""

import operator
import os
import random
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest
from harness import wait_until

from python.chains import ORDERED_KINDS, Chain, Point, any_key

SEEDS = int(os.environ.get("MILLRACE_SEEDS", 32))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_a_random_chain_equals_plain_lists(mr, seed):
    if seed % 3 == 0:
        mr.connect(split_size=4096, reducers=3, max_attempts=1)
    Chain.random(mr, seed).check()


@pytest.mark.parametrize("seed", [101, 102, 103])
def test_it_stays_so_with_a_worker_killed(mr, make_cluster, tmp_path, monkeypatch, seed):
    cluster = make_cluster(workers=2, master_flags=["--scratch-dir", tmp_path / "scratch"])
    monkeypatch.setenv("MR_TOKEN", cluster.token)
    mr.connect(cluster.address, split_size=8192, reducers=3)
    chain = Chain.random(mr, seed, size=300, calls=2)
    chain.do_group_by()

    def wait_for_the_kill(item):
        open("reached", "w").close()
        while not os.path.exists("killed"):
            __import__("time").sleep(0.01)
        return item

    chain.dataset = chain.dataset.map(wait_for_the_kill)
    chain.do_count_by_value()
    with ThreadPoolExecutor() as pool:
        checked = pool.submit(chain.check)
        wait_until(lambda: os.path.exists("reached") or checked.done(), "the second round")
        busiest = max(cluster.workers, key=lambda w: len(list(w.folder.glob("*/attempt-*"))))
        busiest.kill()
        open("killed", "w").close()
        checked.result()
    attempts = cluster.mrctl.json("status", mr.last_job().id, "--attempts")["attempts"]
    assert "lost" in {attempt["outcome"] for attempt in attempts}


@pytest.mark.parametrize("kind", ORDERED_KINDS)
def test_keys_sort_as_python_sorts_them_and_ties_keep_their_order(mr, kind):
    rng = random.Random(7)
    keys = [kind(rng) for _ in range(3000)]
    mr.connect(reducers=3)
    for reverse in (False, True):
        got = mr.from_items(keys).sort(reverse=reverse).collect()
        assert [*map(repr, got)] == [*map(repr, sorted(keys, reverse=reverse))]


def test_a_key_comes_back_as_one_that_was_given(mr):
    rng = random.Random(8)
    keys = list({any_key(rng) for _ in range(3000)})
    items = mr.from_items(keys)
    results = [
        items.distinct(),
        items.count_by_value().map(operator.itemgetter(0)),
        items.group_by(lambda key: key).map(lambda key, _: key),
        items.map(lambda key: (key, 1)).reduce_by_key(max).map(operator.itemgetter(0)),
    ]
    for result in results:
        assert sorted(map(repr, result)) == sorted(map(repr, keys))


def test_a_fold_that_outgrows_its_table_keeps_the_order_of_values(mr):
    mr.connect(memory="64MiB")
    folded = (
        mr.from_items([200_000])
        .flat_map(range)
        .map(lambda n: (n % 50_000, [n]))
        .reduce_by_key(operator.add)
    )
    assert dict(folded) == {k: list(range(k, 200_000, 50_000)) for k in range(50_000)}


def test_items_may_be_anything_that_pickles(mr):
    @dataclass(frozen=True)
    class Reading:
        place: Point
        tags: frozenset

    cycle = [1]
    cycle.append(cycle)
    deep = ()
    for _ in range(50):
        deep = (deep,)
    items = [Reading(Point(1, 2), frozenset("ab")), {1: {"a": [None]}}, deep, bytearray(b"\n"), 1j]
    items += [Counter("abb"), "\udc80", -(10**30), b"PAR1\x15" + bytes(range(256)), float("inf")]
    moved = mr.from_items(items).group_by(lambda _: 0).flat_map(lambda _, group: group).cache()

    got = moved.map(lambda item: item).collect()
    assert got == items and [*map(type, got)] == [*map(type, items)]
    made = mr.from_items([5]).map(lambda n: Reading(Point(n, n), frozenset())).repartition(1)
    assert made.collect() == [Reading(Point(5, 5), frozenset())]
    [back] = mr.from_items([cycle]).repartition(1).collect()
    assert back[1] is back


def test_distinct_takes_rows(mr):
    rows = [{"a": 1, "b": [1, 2]}, {"b": [1, 2], "a": 1.0}, {"a": 1, "b": [2, 1]}, {1, 2}, {2, 1}]
    got = mr.from_items(rows).distinct().collect()
    assert len(got) == 3 and all(row in got for row in rows)


def test_a_function_is_copied_when_it_is_given(mr):
    numbers = mr.from_items(range(30))
    for divisor in (2, 3, 5):
        numbers = numbers.filter(lambda n: n % divisor)  # noqa: B023
    assert numbers.collect() == [1, 7, 11, 13, 17, 19, 23, 29]


def test_a_function_sees_the_variables_that_the_script_has_now(mr, monkeypatch):
    variable = mr.from_items(["MILLRACE_COLOUR"]).map(lambda name: os.environ.get(name))
    assert variable.collect() == [None]
    monkeypatch.setenv("MILLRACE_COLOUR", "red")
    assert variable.collect() == ["red"]


def test_a_usual_function_spares_its_task_the_slow_imports(mr):
    names = ["cloudpickle", "typing", "re"]

    def loaded(_: int | None) -> list[str]:
        return [name for name in names if name in sys.modules]

    assert mr.from_items([0]).flat_map(loaded).collect() == []


def test_a_marker_is_the_same_object_in_every_function(mr):
    missing = object()
    marked = mr.from_items([0, 1, missing]).map(lambda n: n or missing).repartition(1)
    assert marked.filter(lambda n: n is not missing).collect() == [1]
    assert marked.collect() == [missing, 1, missing]


def test_results_keep_the_order_of_many_tasks(mr):
    mr.connect(split_size=2000)
    numbers = mr.from_items(range(3000))
    assert numbers.count() == 3000
    assert numbers.take(700) == list(range(700))
    assert numbers.take(0) == numbers.top(0).collect() == []
    assert [(n, numbers.count()) for n in numbers.filter(lambda n: n < 2)] == [(0, 3000), (1, 3000)]


def test_many_items_can_be_read_twice_in_a_job_and_again_in_another(mr):
    numbers = mr.from_items(range(400_000))
    assert numbers.union(numbers).count() == 800_000
    assert numbers.collect() == list(range(400_000))


def test_nothing_gives_nothing(mr):
    nothing = mr.from_items([])
    assert nothing.count() == 0
    assert nothing.cache().sort().join(nothing.distinct(), on=len, how="full").collect() == []


def test_a_chain_has_a_round_for_each_shuffle_and_a_shared_one_runs_once(mr):
    def seen(n):
        mr.add_to_counter("seen")
        return n % 3

    counts = mr.from_items(range(9)).map(seen).filter(bool).count_by_value()
    assert counts.join(counts, on=lambda pair: pair[0]).map(len).sort().count() == 2
    assert mr.last_job().rounds == ["count_by_value", "join", "join", "sort", "output"]
    assert mr.last_job().counters["seen"] == 9
