"""What built-in jobs and examples must write for clean input, worked out in the plainest way."""

from collections import Counter, defaultdict

from harness.generate import text_of


def _lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line]


def weather(text: str, top: int = 3, modulo: int | None = None) -> dict[str, str]:
    """The parts, by name. `modulo` is the number of reducers under -D files=modulo."""
    months = defaultdict(list)
    for line in _lines(text):
        when, temperature = line.split("\t")
        months[when[:7]].append((-float(temperature.rstrip("c")), when, line))

    parts = {f"part-r-{n:05}": "" for n in range(modulo or 0)}
    for month, readings in sorted(months.items()):
        year = int(month[:4])
        name = f"part-r-{year % modulo:05}" if modulo else f"part-{year}"
        parts[name] = parts.get(name, "") + text_of(line for *_, line in sorted(readings)[:top])
    return parts


def _flows(text: str) -> list[tuple[str, int, int]]:
    rows = (line.split("\t") for line in _lines(text))
    return [(phone, int(up), int(down)) for phone, up, down, *_ in rows]


def flowsort(text: str, distinct: bool = False) -> list[str]:
    """The lines of all the parts, in order."""
    rows = sorted((-up - down, f"{p}\t{up}\t{down}\t{up + down}") for p, up, down in _flows(text))
    if not distinct:
        return [row for _, row in rows]
    first: dict[int, str] = {}
    for total, row in rows:
        first.setdefault(total, row.split("\t", 1)[1])
    return list(first.values())


def flowsum(text: str) -> list[str]:
    """The lines, sorted."""
    ups: Counter[str] = Counter()
    downs: Counter[str] = Counter()
    for phone, up, down in _flows(text):
        ups[phone] += up
        downs[phone] += down
    return sorted(f"{p}\t{ups[p]}\t{downs[p]}\t{ups[p] + downs[p]}" for p in ups)


def wordcount(text: str) -> list[str]:
    """The lines, sorted."""
    counts = Counter(text.encode().split())  # Bytes split only at ASCII white space.
    return sorted(f"{word.decode()}\t{count}" for word, count in counts.items())


def _links(text: str) -> list[tuple[int, int]]:
    return [(int(a), int(b)) for a, b in map(str.split, _lines(text))]


def pagerank(text: str, rounds: int = 10) -> dict[int, float]:
    links = _links(text)
    leaving = Counter(source for source, _ in links)
    ranks = {node: 1.0 for link in links for node in link}
    for _ in range(rounds):
        sums = dict.fromkeys(ranks, 0.0)
        for source, target in links:
            sums[target] += ranks[source] / leaving[source]
        ranks = {node: 0.15 + 0.85 * total for node, total in sums.items()}
    return ranks


def components(text: str) -> list[str]:
    """The lines, sorted."""
    parents: dict[int, int] = {}

    def root(node: int) -> int:
        while parents.setdefault(node, node) != node:
            node = parents[node]
        return node

    for link in _links(text):
        least, other = sorted(map(root, link))
        parents[other] = least
    return sorted(f"{node}\t{root(node)}" for node in parents)
