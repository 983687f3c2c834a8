"""The examples that take several rounds, and what a user sees of those."""

import json
import math
import random
import re
from collections import Counter, defaultdict

import pytest
from harness import PROJECT, generate, program, reference

LAYOUTS = [[], ["--reducers", 3, "--split-size", "9K", "-D", "millrace.buffer.bytes=3000"]]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("rounds", [0, 3, None])
def test_pagerank(cluster, layout, rounds):
    text = generate.links(seed=1, nodes=400, count=1500) + "\n" + "7\t8\n7\t9\n" * 1200
    flags = [] if rounds is None else ["-D", f"rounds={rounds}"]
    job = cluster.submit(program("pagerank"), cluster.write("in", text), *layout, *flags)
    ranks = [(int(node), float(rank)) for node, rank in map(str.split, job.lines)]
    expected = reference.pagerank(text, 10 if rounds is None else rounds)
    assert len(ranks) == len(expected) and dict(ranks) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("name", ["pagerank", "components", "tfidf"])
def test_no_input_gives_no_output(cluster, name):
    assert cluster.submit(program(name), cluster.write("in", "")).text == ""


@pytest.mark.parametrize("name", ["pagerank", "components"])
def test_links_as_people_save_them(cluster, name):
    clean = cluster.submit(program(name), cluster.write("clean", "1\t2\n2\t3\n1\t3\n")).text
    saved = cluster.write("saved", "\ufeff# From\tTo\r\n  1  2\r\n\r\n2,3\r\n1\t3 ")
    assert cluster.submit(program(name), saved, "--overwrite").text == clean != ""


@pytest.mark.parametrize("layout", LAYOUTS)
def test_components(cluster, layout):
    text = generate.links(seed=2, nodes=2000, count=1100)
    job = cluster.submit(program("components"), cluster.write("in", text), *layout)
    assert sorted(job.lines) == reference.components(text)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_tfidf(cluster, layout):
    texts = {
        str(cluster.folder / f"in/{n}"): generate.words(n % 4, lines=50 * n) for n in range(1, 9)
    }
    counts = {path: Counter(text.split()) for path, text in texts.items()}
    having = Counter(word for words in counts.values() for word in words)
    expected = []
    for path, words in counts.items():
        cluster.write(path, texts[path])
        scores = [
            (n / words.total() * math.log(len(texts) / having[w]), w) for w, n in words.items()
        ]
        best = sorted(scores, key=lambda pair: (-pair[0], pair[1].encode()))[:5]
        expected += [(path, pytest.approx(score), word) for score, word in best]
    rows = (line.split("\t") for line in cluster.submit(program("tfidf"), "in", *layout).lines)
    assert sorted(((p, float(s), w) for p, s, w in rows), key=lambda row: row[0]) == expected


@pytest.mark.parametrize("layout", LAYOUTS)
def test_sessions(cluster, layout):
    rng = random.Random(3)
    countries = {f"u{n}": rng.choice(["NO", "JP"]) for n in range(0, 60, 2)}
    clicks = [(f"u{rng.randrange(50)}", 100 * rng.randrange(500)) for _ in range(1500)]
    cluster.write(
        "users", generate.text_of(["Country;User", *(f"{c};{u}" for u, c in countries.items())])
    )
    cluster.write("clicks", generate.text_of(json.dumps({"user": u, "time": t}) for u, t in clicks))
    sessions = defaultdict(list)
    for user, time in sorted(clicks):
        if not sessions[user] or time - sessions[user][-1][-1] > 1800:
            sessions[user].append([])
        sessions[user][-1].append(time)
    expected = [
        f"{user},{countries.get(user, '')},{times[0]},{times[-1] - times[0]},{len(times)}"
        for user, own in sessions.items()
        for times in own
    ]
    printed = cluster("submit", program("sessions"), "clicks", "users", *layout).stdout
    header, *rows = printed.splitlines()
    assert header == "user,country,start,seconds,clicks" and sorted(rows) == sorted(expected)


def test_clicks_with_no_user_are_no_ones_session(cluster):
    cluster.write("clicks", "user,time\n,5\nu,6\n,7\n")
    cluster.write("users", "user,country\n,XX\n,YY\nu,NO\n")
    job = cluster("submit", program("sessions"), "clicks", "users")
    assert job.stdout.splitlines()[1:] == ["u,NO,6,0,1"]


def test_a_hint_names_only_options_that_the_job_has(cluster):
    cluster.write("clicks", "user,time\nu,1\nu,NA\n")
    cluster.write("users", "user,country\nu,NO\n")
    own = cluster("submit", program("sessions"), "clicks", "users", status=1).stderr
    assert "want a number" in own and "--where" not in own
    assert (
        "--where 'time!=NA'"
        in cluster("submit", "group", "clicks", "--sum", "time", status=1).stderr
    )


@pytest.mark.parametrize(("name", "most"), [("pagerank", 50), ("tfidf", 40)])
def test_an_example_is_short(name, most):
    code = (PROJECT / f"jobs/examples/{name}.cc").read_text()
    assert sum(not line.lstrip().startswith(("//", "#")) for line in code.splitlines()) <= most


def test_status_shows_each_round(cluster):
    job = cluster.submit(program("components"), cluster.write("in", "1\t2\n2\t3\n"))
    status = cluster.json("status", job.job_id)
    shown = [(r["number"], r["name"], r["sources"], r["records"]) for r in status["rounds"]]
    assert shown == [
        *((1, "links", [], 4), (2, "start", [1], 3), (3, "labels", [2, 1], 7)),
        *((4, "labels", [3, 1], 6), (5, "labels", [4, 1], 4), (6, "labels", [5, 1], 3)),
        (7, "output", [6], 3),
    ]
    assert [r["bytes"] for r in status["rounds"]] == [4 * 18, *[3 * 19] * 5, len(job.text)]
    assert all(r["state"] == "done" and r["seconds"] > 0 for r in status["rounds"])
    assert status["totals"] == {"changes": 6} and status["maps"] == {"done": 6, "total": 6}
    text = cluster("status", job.job_id).stdout
    assert re.search(r"^4 +done +1/1 +[\d.]+ +6 +57 +3,1 +labels$", text, re.M)
    assert "  changes=6\n" in text


def test_a_loop_that_does_not_converge_fails(cluster):
    source = cluster.write("in", generate.text_of(f"{n}\t{n + 1}" for n in range(9)))
    job = cluster.submit(program("components"), source, "--turns", 4, status=1)
    assert (
        "has not converged after its limit of 4 turns (the last added 7 to changes)" in job.stderr
    )
    assert [path.name for path in cluster.folder.iterdir()] == ["in"]


@pytest.mark.parametrize(
    ("rounds", "wanted"), [(2 * 10**9, "limit of 10000 rounds"), (-1, "0 or more")]
)
def test_an_impossible_number_of_rounds_is_refused_at_submit(cluster, rounds, wanted):
    source = cluster.write("in", "1\t2\n")
    job = cluster.submit(program("pagerank"), source, "-D", f"rounds={rounds}", status=2)
    assert wanted in job.stderr
