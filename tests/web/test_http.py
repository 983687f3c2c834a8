"""The master's HTTP side, without a browser."""

import re
import shutil
import ssl
import subprocess

import pytest
from faults.test_closed import make_certificate
from harness import PATIENCE_SECONDS, generate, program, wait_until

from web.site import FLAKY, MARKUP, Site, start_script, start_waiting_job


def test_nothing_about_a_job_is_served_without_the_key(cluster, shared_cluster, site):
    job = start_waiting_job(cluster)
    views = ("", "/attempts", "/log?attempt=plan-0-1-0", "/parts", "/cancel")
    for route in ("jobs", "workers", "jobs/none", *(f"jobs/{job}{view}" for view in views)):
        method = "POST" if route.endswith("cancel") else "GET"
        for key in ("", "wrong", site.key[:-1]):
            reply = site.request(f"/api/{route}", method, key, Cookie=f"key={site.key}")
            assert (reply.status, job in reply.text) == (401, False)
    site.api(f"jobs/{job}/cancel", "GET", status=404)
    assert site.request(f"/api/jobs/{job}", key=shared_cluster.token).status == 200
    assert cluster.json("status", job)["state"] == "running"

    site.api(f"jobs/{job}/cancel", "POST")
    cluster.wait_for_job(job, "cancelled")


def test_the_address_holds_a_key_that_cannot_submit(cluster, shared_cluster, site):
    assert shared_cluster.token not in site.link
    assert "wrong token" in cluster("jobs", env={"MR_TOKEN": site.key}, status=2).stderr
    assert cluster("ui", env={"MR_TOKEN": "another"}, status=2).stdout == ""


def test_the_page_is_built_in_and_may_load_nothing_else(site):
    page = site.request("/", Range="bytes=0-1,0-1")
    assert (page.status, page.headers["Content-Type"]) == (200, "text/html; charset=utf-8")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
    for name in re.findall(r'(?:src|href)="([^#"]+)"', page.text):
        assert site.request(f"/{name}").status == 200
    assert site.request("/../CMakeLists.txt").status == 404


def test_bad_requests_are_refused_in_words(site):
    assert "no job none" in site.api("jobs/none", status=404)["error"]
    assert "whole number" in site.api("jobs?ended=-1", status=400)["error"]
    for route in ("", "jobs/", "workers/1", "jobs/%ff%00/parts"):
        assert site.api(route, status=404)["error"]
    assert site.request("/healthz", "DELETE").status == 405


def test_a_job_agrees_with_mrctl_and_with_its_files(cluster, site):
    source = cluster.write("in.txt", generate.words(seed=1, lines=2000))
    done = cluster.submit("wordcount", source, "--reducers", 14, "--split-size", "8K")
    job, status = site.api(f"jobs/{done.job_id}"), cluster.json("status", done.job_id)
    assert {c["name"]: int(c["value"]) for c in job["counters"]} == status["counters"]
    assert len(job["partition_bytes"]) == 14 and all(job["partition_bytes"])
    assert done.job_id in [listed["id"] for listed in site.api("jobs")["jobs"]]

    attempts = site.api(f"jobs/{done.job_id}/attempts")["attempts"]
    assert {a["task"] for a in attempts if a["outcome"] == "succeeded"} == {
        "plan-0",
        *(f"map-{i}" for i in range(status["maps"]["total"])),
        *(f"reduce-{i}" for i in range(14)),
    }
    free_from = {}
    for attempt in attempts:
        lane = attempt["worker"], attempt["slot"]
        assert free_from.get(lane, 0) <= attempt["start"] <= attempt["end"]
        free_from[lane] = attempt["end"]

    pages = [site.api(f"jobs/{done.job_id}/parts?from={first}") for first in (0, 12, 14)]
    assert {part["name"]: part["rows"] for page in pages for part in page["parts"]} == {
        name: text.splitlines()[:10] for name, text in done.parts.items()
    }


@pytest.mark.parametrize("codec", ["Gzip", "BZip2", "Default", "ZStandard"])
def test_packed_parts_are_shown_unpacked(cluster, site, codec):
    packing = {
        "output_fileoutputformat_compress": "true",
        "output_fileoutputformat_compress_codec": f"org.apache.hadoop.io.compress.{codec}Codec",
    }
    job = start_script(cluster, "seq 30000 | sed 's/$/\\tx/'", reducers=0, **packing)
    cluster("wait", job)
    [part] = site.api(f"jobs/{job}/parts")["parts"]
    assert (part["rows"], part["more"]) == ([f"{n}\tx" for n in range(1, 11)], True)

    path = cluster.folder / "out" / part["name"]
    path.write_bytes(path.read_bytes()[:20])
    assert "damaged" in site.api(f"jobs/{job}/parts")["parts"][0]["error"]


def test_parts_are_the_jobs_own_files_and_odd_bytes_are_spelt_out(cluster, site):
    source = cluster.write("in.txt", b"a\x1b[2J\xff\n" + ("a" + "é" * 100_000).encode() + b"\n")
    first = cluster.submit("grep", source, "-D", "pattern=a")
    route = f"jobs/{first.job_id}/parts"
    (first.output / "link").symlink_to(source)
    (first.output / "up").symlink_to(cluster.folder)
    [part] = site.api(route)["parts"]
    assert part["rows"] == ["a\\x1b[2J\\xff", "a" + "é" * 199 + "…"]

    shutil.rmtree(first.output)
    assert "no longer there" in site.api(route, status=404)["error"]
    second = cluster.submit("wordcount", source, output=first.output)
    assert f"{second.job_id} has replaced" in site.api(route, status=409)["error"]


def test_metrics_and_logs_tell_of_a_retry(make_cluster):
    own = make_cluster()
    site = Site(own.mrctl)
    assert site.request("/healthz").text == "ok\n"
    before = site.metrics()
    job = start_script(own.mrctl, FLAKY, job_name="payroll")
    own.mrctl("wait", job)

    after = site.metrics()
    assert before.keys() == after.keys()
    assert {n: after[n] - before[n] for n in after if "ended" in n and after[n] != before[n]} == {
        'jobs_ended_total{state="succeeded"}': 1,
        'attempts_ended_total{stage="plan",outcome="succeeded"}': 1,
        'attempts_ended_total{stage="map",outcome="failed"}': 1,
        'attempts_ended_total{stage="map",outcome="succeeded"}': 1,
        'attempts_ended_total{stage="reduce",outcome="succeeded"}': 1,
    }
    assert (after['workers{state="ready"}'], after["slots"]) == (1, 2)
    assert not re.search(rf"payroll|{job}|/|127\.0\.0\.1", site.request("/metrics").text)

    [failed] = [a for a in site.api(f"jobs/{job}/attempts")["attempts"] if a["has_log"]]
    assert MARKUP in site.api(f"jobs/{job}/log?attempt={failed['id']}")["text"]
    for server in (own.master, own.workers[0]):
        assert f"job {job} task map-0 attempt {failed['id']}" in server.log

    own.master.restart()
    assert Site(own.mrctl).key == site.key
    assert failed in Site(own.mrctl).api(f"jobs/{job}/attempts")["attempts"]


def test_an_old_job_is_listed_for_as_long_as_it_lives(make_cluster):
    own = make_cluster(workers=0)
    site = Site(own.mrctl)
    source = own.mrctl.write("in.txt", "a\n")
    ids = [own.mrctl.submit("wordcount", source, "--detach").job_id for _ in range(3)]
    assert site.metrics()['jobs{state="queued"}'] == 3
    for job in ids[1:]:
        own.mrctl("cancel", job)
    listed = site.api("jobs?ended=1")
    assert ([job["id"] for job in listed["jobs"]], listed["more"]) == ([ids[2], ids[0]], True)

    own.add_worker()
    wait_until(lambda: [w for w in site.api("workers") if w["disk_free_bytes"]], "a heartbeat")
    [worker] = site.api("workers")
    assert own.mrctl.json("workers")[0]["address"] == worker["address"]
    assert (worker["slots"], worker["memory_bytes"]) == (2, 512 << 20)
    own.mrctl("wait", ids[0])  # A worker that is stopped stays for as long as a job needs it.


def test_a_port_in_use_is_refused(mrctl, site):
    flags = ["--listen", "127.0.0.1:0", "--http", site.address]
    second = subprocess.run(
        [program("mr-master"), *flags], env=mrctl.env, capture_output=True, timeout=PATIENCE_SECONDS
    )
    assert second.returncode == 1
    assert f"cannot listen on {site.address}" in second.stderr.decode()


def test_a_private_master_loads_no_web_server(mrctl, tmp_path):
    flags = ["--private", "1", "--listen", "127.0.0.1:0", "--state-dir", tmp_path / "state"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([program("mr-master"), *flags], env=mrctl.env, **pipes) as master:
        address = master.stdout.readline().split()[-1].decode()
        assert "no web page" in mrctl("ui", "--master", address, status=2).stderr
        with open(f"/proc/{master.pid}/maps") as maps:
            assert not re.search("httplib|prometheus", maps.read())


def test_the_address_can_be_advertised(make_cluster):
    own = make_cluster(workers=0, master_flags=["--http-advertise", "mr.example:80"])
    assert own.mrctl("ui").stdout.startswith("http://mr.example:80/#key=")


def test_the_page_uses_the_masters_certificate(make_cluster, tmp_path):
    certificate, key = make_certificate(tmp_path, "master")
    own = make_cluster(workers=0)
    own.master.command += ["--tls-cert", str(certificate), "--tls-key", str(key)]
    own.master.restart()
    site = Site(
        own.mrctl, "--tls-ca", certificate, tls=ssl.create_default_context(cafile=certificate)
    )
    assert site.origin.startswith("https://")
    assert site.api("workers") == []
