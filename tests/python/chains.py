"""Seeded random chains of calls, each beside a plain list that goes through the same."""

import functools
import operator
import random
from collections import Counter, namedtuple
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

Point = namedtuple("Point", "x y")

EDGE_NUMBERS = [0, -0.0, False, 1, 1.0, True, -1, 0.5, -0.5, 0.1, Decimal("0.1"), Decimal("0.5")]
EDGE_NUMBERS += [
    2**53,
    2**53 + 1,
    2.0**53,
    2**63 - 1,
    2**63,
    -(2**63),
    -(2**63) - 1,
    2**64,
    2.0**64,
]
EDGE_NUMBERS += [10**400, -(10**400), 1e308, 5e-324, -5e-324, float("inf"), float("-inf")]
EDGE_NUMBERS += [Decimal("-0.1"), Decimal("1E+2"), 100, Decimal("1.00")]


def number(rng):
    some = rng.getrandbits(rng.randrange(1, 70)) * rng.choice([1, -1])
    return rng.choice([rng.choice(EDGE_NUMBERS), some, float(some), rng.uniform(-3, 3), some % 5])


def text(rng):
    letters = ["a", "b", "\0", "\1", "\2", "\n", "\r", "é", "\ud800", "\uffff", "😀", "x" * 300]
    return "".join(rng.choices(letters, k=rng.randrange(4)))


def binary(rng):
    return bytes(rng.choices(b"\0\1\2\n\r\xfd\xffa", k=rng.randrange(4)))


def day(rng):
    return rng.choice([date.min, date.max, date(2026, 1, 1) + timedelta(rng.randrange(9))])


def naive_time(rng):
    return datetime(1970, 1, 1) + timedelta(
        microseconds=rng.randrange(-4, 5) * rng.choice([1, 10**15])
    )


def aware_time(rng):
    zone = timezone(timedelta(hours=rng.randrange(-2, 3)))
    return (datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=rng.randrange(5))).astimezone(zone)


def pair(rng):
    return rng.choice([lambda *both: both, Point])(rng.randrange(3), text(rng))


def ragged(rng):
    return tuple((number(rng),) * rng.randrange(2) for _ in range(rng.randrange(3)))


ORDERED_KINDS = [number, text, binary, day, naive_time, aware_time, pair, ragged]


def any_key(rng):
    return rng.choice([*ORDERED_KINDS, lambda _: None, lambda _: (None, day(rng))])(rng)


def grouped(items, key):
    groups = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


class Chain:
    """Every item is (any key, a key that can be ordered, an int).

    A shuffle leaves its result in no set order, so a call that depends on the order is only made
    while `is_ordered` says that the two sides have the same.
    """

    def __init__(self, mr, rng, order_kind, size):
        self.mr, self.rng, self.order_kind = mr, rng, order_kind
        keys = [any_key(rng) for _ in range(size // 3 + 1)]
        self.items = [(rng.choice(keys), order_kind(rng), rng.randrange(50)) for _ in range(size)]
        self.dataset = mr.from_items(self.items)
        self.is_ordered = True
        self.calls = []

    @classmethod
    def random(cls, mr, seed, size=60, calls=5):
        rng = random.Random(seed)
        chain = cls(mr, rng, ORDERED_KINDS[seed % len(ORDERED_KINDS)], size)
        for _ in range(calls):
            chain.grow()
        return chain

    def check(self):
        got = self.dataset.collect()
        if self.is_ordered:
            assert got == self.items, self.calls
        assert Counter(got) == Counter(self.items), self.calls

    def grow(self):
        name = self.rng.choice([name for name in dir(self) if name.startswith("do_")])
        self.calls.append(name)
        getattr(self, name)()

    def _each(self, function):
        self.dataset, self.items = self.dataset.map(function), [*map(function, self.items)]

    def _shuffled(self, dataset, items):
        self.dataset, self.items, self.is_ordered = dataset, list(items), False

    def _other(self):
        """A chain of its own, or this one as it stands."""
        if self.rng.random() < 0.4:
            return self
        other = Chain(self.mr, self.rng, self.order_kind, self.rng.randrange(20))
        other.items += self.items[:9]
        other.dataset = self.mr.from_items(other.items)
        if self.rng.random() < 0.5:
            other.do_distinct()
        return other

    def do_map(self):
        factor = self.rng.randrange(7)
        self._each(lambda item: (*item[:2], item[2] * factor % 53))

    def do_flat_map(self):
        def repeat(item):
            yield from [item] * (item[2] % 3)

        self.dataset = self.dataset.flat_map(repeat)
        self.items = [each for item in self.items for each in repeat(item)]

    def do_filter(self):
        self.dataset = self.dataset.filter(lambda item: item[2] % 4)
        self.items = [item for item in self.items if item[2] % 4]

    def do_map_partitions(self):
        self.dataset = self.dataset.map_partitions(
            lambda items: ((k, o, n + 1) for k, o, n in items)
        )
        self.items = [(k, o, n + 1) for k, o, n in self.items]

    def do_union(self):
        other = self._other()
        self.dataset, self.items = self.dataset.union(other.dataset), self.items + other.items
        self.is_ordered &= other.is_ordered

    def do_cache(self):
        self.dataset = self.dataset.cache()

    def do_repartition(self):
        self._shuffled(self.dataset.repartition(2), self.items)

    def do_distinct(self):
        self._shuffled(self.dataset.distinct(), set(self.items))

    def do_count_by_value(self):
        self._each(lambda item: item[:2])
        self._shuffled(self.dataset.count_by_value(), Counter(self.items).items())
        self._each(lambda counted: (*counted[0], counted[1]))

    def do_reduce_by_key(self):
        folds = [operator.add, max] + [lambda first, _: first] * self.is_ordered
        fold = self.rng.choice(folds)
        self._each(lambda item: (item[:2], item[2]))
        groups = grouped(self.items, operator.itemgetter(0)).items()
        folded = ((key, functools.reduce(fold, (n for _, n in pairs))) for key, pairs in groups)
        self._shuffled(self.dataset.reduce_by_key(fold), folded)
        self._each(lambda total: (*total[0], total[1]))

    def do_group_by(self):
        orders = [operator.itemgetter(1, 2)] + [operator.itemgetter(1), None] * self.is_ordered
        order = self.rng.choice(orders)

        def rank(key, items):
            return ((key, o, 3 * n + i) for i, (_, o, n) in zip(range(4), items, strict=False))

        groups = grouped(self.items, operator.itemgetter(0)).items()
        self._shuffled(
            self.dataset.group_by(operator.itemgetter(0), order_by=order).flat_map(rank),
            (x for key, g in groups for x in rank(key, sorted(g, key=order) if order else g)),
        )

    def do_join(self):
        other, how = self._other(), self.rng.choice(["inner", "left", "full", "semi", "anti"])
        if len(self.items) * len(other.items) > 40_000:
            return
        if how in ("semi", "anti"):
            keys = {item[0] for item in other.items}
            expected = [item for item in self.items if (item[0] in keys) == (how == "semi")]
        else:
            expected = [(a, b) for a in self.items for b in other.items if a[0] == b[0]]
            matched = {a[0] for a, _ in expected}
            expected += [(a, None) for a in self.items if how != "inner" and a[0] not in matched]
            expected += [(None, b) for b in other.items if how == "full" and b[0] not in matched]
        self._shuffled(self.dataset.join(other.dataset, operator.itemgetter(0), how), expected)
        if how not in ("semi", "anti"):
            self._each(
                lambda both: (*(both[0] or both[1])[:2], sum(x[2] if x else 99 for x in both))
            )

    def do_sort(self):
        if not self.is_ordered:
            self._each(lambda item: (None, *item[1:]))  # So that items which tie are equal.
        key = operator.itemgetter(1) if self.is_ordered else operator.itemgetter(1, 2)
        reverse = self.rng.random() < 0.5
        self.dataset = self.dataset.sort(key, reverse)
        self.items = sorted(self.items, key=key, reverse=reverse)
        self.is_ordered = True

    def do_top(self):
        key = operator.itemgetter(1) if self.is_ordered else operator.itemgetter(1, 2)
        if self.is_ordered and self.rng.random() < 0.5:
            self.dataset = self.dataset.top(25, key)
            self.items = sorted(self.items, key=key, reverse=True)[:25]
            return
        groups = grouped(self.items, operator.itemgetter(0)).values()
        self._shuffled(
            self.dataset.top(2, key, by=operator.itemgetter(0)),
            (item for group in groups for item in sorted(group, key=key, reverse=True)[:2]),
        )
