"""Inputs that depend on their seed alone."""

import random
from collections.abc import Iterable


def text_of(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def weather(seed: int, rows: int, years: range = range(1949, 1956)) -> str:
    """Readings with few distinct temperatures, so that ties are common."""
    rng = random.Random(seed)
    return text_of(
        f"{rng.choice(years)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02} "
        f"{rng.randrange(24):02}:{rng.randrange(60):02}:{rng.randrange(60):02}\t"
        f"{rng.randint(-30, 45)}{rng.choice(['', '', '.5'])}c"
        for _ in range(rows)
    )


def flow(seed: int, rows: int, phones: int = 10**9, most: int = 10**6) -> str:
    """Rows of phone, up, down and total. Small `phones` and `most` make repeats and ties."""
    rng = random.Random(seed)

    def row() -> str:
        up, down = (int(most ** rng.random()) for _ in range(2))
        return f"13{rng.randrange(phones):09}\t{up}\t{down}\t{up + down}"

    return text_of(row() for _ in range(rows))


def words(seed: int, lines: int, vocabulary: int = 500) -> str:
    """Lines, some empty, of words of which a few are common and some are not ASCII."""
    rng = random.Random(seed)
    known = ["".join(rng.choices("abcdeXYZ'é水", k=rng.randint(1, 12))) for _ in range(vocabulary)]

    def line() -> str:
        chosen = (known[int(vocabulary ** rng.random()) - 1] for _ in range(rng.randrange(12)))
        return "".join(word + rng.choice([" ", " ", "\t", "  "]) for word in chosen)

    return text_of(line() for _ in range(lines))


def links(seed: int, nodes: int, count: int) -> str:
    """Lines of FROM<TAB>TO, with repeats, loops, and a few nodes that draw most of them."""
    rng = random.Random(seed)
    names = rng.sample(range(-nodes, 10 * nodes), nodes)
    return text_of(
        f"{rng.choice(names)}\t{names[int(nodes * rng.random() ** 3)]}" for _ in range(count)
    )
