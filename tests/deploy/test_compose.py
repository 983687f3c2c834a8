"""compose.yaml, used as docs/deploying.md says, with an image made from this build's package."""

import os
import socket
import stat
import sys

import pytest
from harness import (
    PYTHON_PACKAGES,
    SAMPLES,
    Outcome,
    generate,
    is_sanitized,
    read_parts,
    reference,
    wait_until,
)
from harness.s3_proxy import Proxy
from harness.s3_servers import PROGRAMS, MinIO
from stack import Stack, find_compose, inspect, run

pytestmark = pytest.mark.xdist_group("compose")

# A map whose input starts with an empty line waits, so that the faults surely come in mid-job.
MAPPER = """\
import os, sys, time
text = sys.stdin.buffer.read()
while text.startswith(b"\\n") and not os.path.exists("/data/go"):
    time.sleep(0.1)
sys.stdout.buffer.writelines(word + b"\\t1\\n" for word in text.split())
"""
REDUCER = 'BEGIN { FS = OFS = "\\t" } { n[$1] += $2 } END { for (word in n) print word, n[word] }'


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    if is_sanitized():
        pytest.skip("a sanitizer's reports would stay inside the containers")
    if not (compose := find_compose()):
        pytest.skip("there is no Docker engine with Compose to run compose.yaml on")
    stack = Stack(tmp_path_factory.mktemp("checkout"), compose)
    try:
        stack.start()
        yield stack
    finally:
        stack.close()


def test_both_clients_take_the_same_paths_and_the_output_is_the_users(stack):
    weather = ["weather", "--input", "data/samples/weather.input.txt"]
    flow = ["flowsort", "--input", "data/samples/flow.input.txt"]
    for name, client in (("boxed", stack.boxed), ("host", stack.host)):
        client("submit", *weather, "--output", f"data/{name}/hottest")
        client("submit", *flow, "--output", f"data/{name}/flows")

        hottest = read_parts(stack.data / name / "hottest")
        assert hottest == reference.weather((SAMPLES / "weather.input.txt").read_text())
        flows = "".join(read_parts(stack.data / name / "flows").values())
        assert flows.splitlines() == reference.flowsort((SAMPLES / "flow.input.txt").read_text())
    assert {path.stat().st_uid for path in (stack.data, *stack.data.rglob("*"))} == {stack.user}


def test_a_file_that_both_sides_have_is_not_mistaken_for_shared(stack):
    for client in (stack.boxed, stack.host):
        refusal = client("submit", "sort", "--input", "/etc/passwd", "--output", "data/x", status=2)
        assert "the cluster cannot see the input /etc/passwd" in refusal.stderr


def test_the_cluster_is_healthy_unprivileged_and_closed(stack):
    (master,) = stack.containers("master")
    containers = [master, *stack.containers("worker")]
    for container in containers:
        wait_until(
            lambda c=container: inspect(c)["State"]["Health"]["Status"] == "healthy", "health"
        )
        status = run("docker", "exec", container, "cat", "/proc/1/status").stdout
        assert f"Uid:\t{stack.user}\t{stack.user}" in status
        assert "CapBnd:\t0000000000000000" in status

    mounts = [mount for container in containers for mount in inspect(container)["Mounts"]]
    volumes = [mount["Name"] for mount in mounts if mount["Type"] == "volume"]
    assert volumes == [f"{stack.name}_state"]  # `down` would leave an unnamed one behind.
    ports = inspect(master)["NetworkSettings"]["Ports"].values()
    assert [binding["HostIp"] for port in ports for binding in port] == ["127.0.0.1"] * 2
    assert stat.S_IMODE(os.stat(stack.data / ".millrace/token").st_mode) == 0o600
    assert "wrong token" in stack.host("jobs", env={"MR_TOKEN": "guess"}, status=2).stderr
    assert stack.boxed("ui").stdout.startswith(f"http://127.0.0.1:{stack.http_port}/")


def test_the_entry_point_needs_no_rights_of_roots_in_the_folder(stack, tmp_path):
    """Without DAC_OVERRIDE, root is kept out of a user's folder as NFS's root_squash keeps it."""
    os.chown(tmp_path, stack.user, -1)
    tmp_path.chmod(0o700)
    kept = [f"--cap-add={name}" for name in ("CHOWN", "SETGID", "SETPCAP", "SETUID")]
    token = run(
        *("docker", "run", "--rm", "--network=none", "--user=root", "--cap-drop=ALL", *kept),
        *("-v", f"{tmp_path}:/data", "-v", f"{stack.checkout}/compose.yaml:/run/checkout:ro"),
        *("--env=MR_DATA=/data", "--entrypoint=as-owner", stack.name, "printenv", "MR_TOKEN"),
    ).stdout
    assert len(token.strip()) == 64
    assert token == (tmp_path / ".millrace/token").read_text()


def test_jobs_are_exact_through_scaling_a_kill_a_partition_and_the_masters_crash(stack):
    host = stack.host
    books = [("\n" if n >= 8 else "first ") + generate.words(n, lines=500) for n in range(16)]
    for n, book in enumerate(books):
        host.write(f"data/books/{n:02}", book * (2 if n < 8 else 1))  # Larger maps start first.
    readings, traffic = generate.weather(seed=1, rows=20_000), generate.flow(seed=2, rows=20_000)

    def running():
        return sum(worker["running"] for worker in stack.workers())

    def queue(job, text):
        source = host.write(f"data/{job}.txt", text)
        flags = ["--output", f"data/{job}", "--split-size", "16K", "--reducers", 3, "--detach"]
        return host("submit", job, "--input", source, *flags).job_id

    files = [host.write("data/map.py", MAPPER), host.write("data/sum.awk", REDUCER)]
    counting = host.start(
        *("stream", "-files", ",".join(map(str, files)), "-numReduceTasks", 4),
        *("-mapper", "python3 map.py", "-reducer", "awk -f sum.awk"),
        *("-input", "data/books", "-output", "data/counts"),
    )
    counting.wait_for_note("submitted job")
    job_id = Outcome(0, "", counting.stderr).job_id
    wait_until(lambda: host.json("status", job_id)["maps"]["done"] == 8, "the maps that go ahead")

    victims = stack.containers("worker")
    stack.compose("up", "--detach", "--scale", "worker=4")
    wait_until(lambda: running() == 8, "the new worker to take the last two maps")
    waiting = [queue("weather", readings), queue("flowsort", traffic)]

    (master,) = stack.containers("master")
    run("docker", "kill", victims[0])
    run("docker", "network", "disconnect", f"{stack.name}_default", victims[1])
    crash = "kill -KILL $(cat /proc/1/task/1/children)"
    run("docker", "exec", "--user", stack.user, master, "sh", "-c", crash, status=None)
    wait_until(lambda: inspect(master)["RestartCount"] == 1, "Docker to restart the master")
    stack.wait_for_workers(2)
    assert host.json("status", job_id)["state"] == "running"
    (stack.data / "go").touch()

    counting.finish()
    for job in waiting:
        host("wait", job)
    lines = {
        name: "".join(read_parts(stack.data / name).values()).splitlines()
        for name in ("counts", "flowsort")
    }
    assert sorted(lines["counts"]) == reference.wordcount("".join(books + books[:8]))
    assert lines["flowsort"] == reference.flowsort(traffic)
    assert read_parts(stack.data / "weather") == reference.weather(readings)


def test_a_python_script_runs_from_the_host_and_in_a_container(stack):
    (stack.data / "cells.py").write_text("def year(line): return line[:4]")
    (stack.data / "years.py").write_text(
        "import cells, millrace as mr\n"
        "years = mr.read_lines('data/samples/weather.input.txt').map(cells.year).cache()\n"
        "print(years.union(mr.from_items(['1949'])).count_by_value().sort().collect())\n"
    )
    expected = "[('1949', 3), ('1950', 4), ('1951', 4)]\n"
    env = stack.host.env | {"PYTHONPATH": str(PYTHON_PACKAGES)}

    assert (
        run(sys.executable, "-B", "data/years.py", cwd=stack.checkout, env=env).stdout == expected
    )
    assert stack.compose("run", "--rm", "-T", "python", "data/years.py").stdout == expected


@pytest.mark.skipif(not PROGRAMS.is_dir(), reason="scripts/test-servers has not been run")
def test_the_aws_variables_reach_the_containers(stack, tmp_path):
    (network,) = inspect(stack.containers("master")[0])["NetworkSettings"]["Networks"].values()
    listener = socket.create_server((network["Gateway"], 0))  # This machine, to the containers.
    with MinIO(tmp_path) as server, Proxy(server, listener) as proxy:
        bucket, text = server.bucket(), generate.flow(1, 10_000)
        stack.restart_with(proxy.env)
        stack.host("submit", "flowsort", bucket.put("in", text), "--output", bucket / "out")
        assert bucket.parts("out")["part-r-00000"].splitlines() == reference.flowsort(text)
