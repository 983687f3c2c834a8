"""The page, in headless Chromium."""

import json
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import PYTHON_PACKAGES, is_sanitized, program, wait_until

from web.site import FLAKY, MARKUP, Site, start_script, start_waiting_job

# The first place, if any, where a canvas has a colour of style.css.
FIND_COLOUR = """((id, name) => {
  const canvas = document.getElementById(id);
  const probe = document.createElement('canvas').getContext('2d');
  probe.fillStyle = getComputedStyle(canvas).getPropertyValue('--' + name);
  probe.fillRect(0, 0, 1, 1);
  const pixels = (context, w, h) => new Uint32Array(context.getImageData(0, 0, w, h).data.buffer);
  const all = pixels(canvas.getContext('2d'), canvas.width, canvas.height);
  const at = all.indexOf(pixels(probe, 1, 1)[0]);
  const { x, y } = canvas.getBoundingClientRect();
  return at < 0 ? null : [x + at % canvas.width + 1, y + Math.floor(at / canvas.width) + 2];
})"""

COPY_MAP = """
INSERT INTO attempts (position, job, id, step, task, number, worker, address, lane, backup,
                      started, ended, outcome, why)
SELECT NULL, job, CAST('map-' || :n || '-1-0' AS BLOB), step, :n, 0, worker, address, :n % 16, 0,
       ended + :n / 16 * 900000, ended + :n / 16 * 900000 + 800000, 1 + (:n = 7777), why
FROM attempts WHERE position = 2
"""


def find_colour(browser, canvas, name):
    return browser.evaluate(f"{FIND_COLOUR}({canvas!r}, {name!r})")


def open_job(browser, site, job):
    browser.open(site.link)
    browser.wait_for("#jobs", job)
    browser.click(f'a[href="#/jobs/{job}"]')
    browser.wait_for("#facts", job)


def contrast(browser):
    """Of the page's text with its background, as WCAG defines it."""

    def luminance(style):
        colour = browser.evaluate(f"getComputedStyle(document.body).{style}")
        channels = [((int(n) / 255 + 0.055) / 1.055) ** 2.4 for n in colour[4:-1].split(",")]
        return sum(c * w for c, w in zip(channels, (0.2126, 0.7152, 0.0722), strict=True)) + 0.05

    return luminance("color") / luminance("backgroundColor")


def test_a_job_of_rounds_shows_their_graph(browser, cluster, site):
    job = cluster.submit(program("components"), cluster.write("in", "1\t2\n2\t3\n"))
    open_job(browser, site, job.job_id)
    browser.wait_for("#graph", "labels \u00d7 4")

    def each(selector, field):
        return browser.evaluate(f"[...document.querySelectorAll({selector!r})].map(e => e.{field})")

    assert each("#graph .round title", "textContent") == ["links", "start", "labels", "output"]
    lefts = each("#graph rect", "getBoundingClientRect().x")
    assert lefts == sorted(set(lefts))
    assert sorted(each("#graph .edge", "classList.length")) == [1, 1, 1, 1, 2]  # One is the loop.
    assert each("#rounds td:nth-child(7)", "textContent") == ["4", "3", "7", "6", "4", "3", "3"]
    assert "Total: changes" in browser.text("#counters")


def test_signing_in_and_out(browser, cluster, site):
    for address in (site.origin, f"{site.origin}/#key=wrong"):
        browser.open(address)
        browser.wait_for("main", "mrctl ui")
    browser.open(site.link)
    for worker in cluster.json("workers"):
        browser.wait_for("#workers", worker["address"])
    assert site.key not in browser.evaluate("location.href")
    asked = [event["request"]["url"] for event in browser.reported("Network.requestWillBeSent")]
    assert all(url.startswith(site.origin) and site.key not in url for url in asked)

    browser.open(f"{site.origin}/#/jobs/none")
    browser.wait_for("main", "No such job")
    browser.click("#sign-out")
    browser.wait_for("main", "mrctl ui")
    assert browser.evaluate("localStorage.length") == 0


def test_a_retry_and_skew_stand_out_and_text_stays_text(browser, cluster, site):
    text = f"{MARKUP}\t1\n" * 500 + "".join(f"{n}\t1\n" for n in range(40))
    job = start_script(cluster, FLAKY, text, reducers=4, job_name=MARKUP)
    open_job(browser, site, job)
    browser.wait_for("#part-count", "4 parts")

    assert browser.text("h1") == MARKUP
    assert f"first try: {MARKUP}" in browser.text("#log")
    assert "map_input_records\t540" in browser.text("#counters")
    sizes = {path.stat().st_size: path.name for path in (cluster.folder / "out").iterdir()}
    assert f"Skewed: reduce-{int(sizes[max(sizes)][-5:])} " in browser.text("#skew")
    assert browser.evaluate("document.getElementById('injected')") is None

    for scheme, is_readable in (("dark", lambda c: c > 7), ("light", lambda c: c < 1 / 7)):
        browser.prefer(scheme)
        assert is_readable(contrast(browser))
        wait_until(lambda: find_colour(browser, "timeline", "failed"), "the failure's mark")
        assert find_colour(browser, "partitions", "retry")

    browser.drag(*find_colour(browser, "timeline", "retry"))
    browser.wait_for("#log", "It printed nothing")
    assert "retry" in browser.text("tr.chosen")


def test_a_failed_job_shows_its_error(browser, cluster, site):
    job = start_script(cluster, FLAKY, map_maxattempts=1)
    open_job(browser, site, job)
    browser.wait_for("#remarks", MARKUP)
    assert cluster.json("status", job)["error"].strip() in browser.text("#remarks")
    assert browser.evaluate("document.getElementById('cancel').hidden")


def test_only_the_page_itself_can_cancel(browser, cluster, site, tmp_path):
    job = start_waiting_job(cluster)
    open_job(browser, site, job)

    # Another origin on the same host, while the browser is signed in.
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        browser.open(f"http://127.0.0.1:{other.server_port}/")
        browser.wait_for("body", "map.sh")
        other.shutdown()
    url = f"{site.origin}/api/jobs/{job}/cancel"
    for options, ending in (
        ({"mode": "no-cors", "credentials": "include"}, "opaque"),
        ({"headers": {"Authorization": f"Bearer {site.key}"}}, "TypeError"),
    ):
        fetch = f"fetch({url!r}, {json.dumps({'method': 'POST', **options})})"
        assert browser.evaluate(f"{fetch}.then((r) => r.type, (e) => e.name)") == ending

    browser.open(f"{site.origin}/#/jobs/{job}")
    browser.wait_for("#heading", "running")
    browser.click("#cancel")
    browser.wait_for("#heading", "cancelled")
    assert cluster.json("status", job)["state"] == "cancelled"


def test_a_running_attempt_the_request_and_a_lost_worker_are_shown(browser, make_cluster):
    own = make_cluster()
    site = Site(own.mrctl)
    says = ["hello", "reporter:counter:shop,sold,7", "reporter:status:counting stock"]
    script = "".join(f"echo '{line}' >&2\n" for line in says) + "exec sleep 600"
    job = start_script(own.mrctl, script)
    open_job(browser, site, job)
    for text in ("hello", "shop,sold"):
        browser.wait_for("#log", text)
    browser.wait_for("#log h3", "counting stock")
    for text in ("in.txt", "sh map.sh", own.mrctl.json("status", job)["submitter"]):
        browser.wait_for("#request", text)
    browser.wait_for("#facts", "MiB")
    own.workers[0].kill()
    browser.open(f"{site.origin}/#/")
    browser.wait_for("#workers", "its connection ended")


def test_ten_thousand_attempts(browser, make_cluster):
    own = make_cluster()
    job = start_script(own.mrctl, "cat")
    own.mrctl("wait", job)
    site = Site(own.mrctl)
    open_job(browser, site, job)
    own.master.command[own.master.command.index("--http") + 1] = site.address
    own.master.stop()
    browser.wait_for("#trouble", "does not answer")

    # Running them would take a minute, so they are copies of the real one. One of them failed.
    with closing(sqlite3.connect(own.master.folder / "jobs.sqlite")) as store, store:
        store.executemany(COPY_MAP, [{"n": n} for n in range(1, 10_000)])
    own.master.start()
    browser.wait_for("#timeline-note", "10,002 attempts")
    wait_until(lambda: browser.text("#trouble") == "", "the warning to go")
    assert "map-7777" in browser.text("#log")
    assert browser.evaluate("document.querySelectorAll('*').length") < 500

    browser.click("#find-task")
    browser.call("Input.insertText", text="map-99")
    assert browser.text("#attempts").count("map-") == 1

    x, y = find_colour(browser, "timeline", "failed")
    browser.drag(x - 300, y, across=100)
    assert find_colour(browser, "timeline", "failed") is None
    browser.click("#whole-timeline")
    assert find_colour(browser, "timeline", "failed") == [x, y]


@pytest.mark.skipif(is_sanitized(), reason="such a build has no Python package")
def test_a_python_job_shows_its_rounds_and_counters(browser, site, cluster):
    script = (
        "import millrace as mr\n"
        "mr.connect(name='from python')\n"
        "letters = mr.from_items('aba').map(lambda item: mr.add_to_counter('letters') or item)\n"
        "letters.count_by_value().sort().write('out')\n"
        "print(mr.last_job().id)"
    )
    env = cluster.env | {"PYTHONPATH": str(PYTHON_PACKAGES)}
    job = subprocess.check_output([sys.executable, "-c", script], cwd=cluster.folder, env=env)

    open_job(browser, site, job.decode().strip())

    for text in ("from python", "count_by_value", "sort", "letters"):
        browser.wait_for("body", text)
