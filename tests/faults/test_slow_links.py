"""Runs that cross a slow link, compressed where that helps."""

import random

from harness.hosts import sent_bytes


def sort_across(cluster, rate, lines):
    """The share of the input's bytes that the workers sent."""
    for host in cluster.hosts:
        cluster.harm(host.throttle(rate))
    source = cluster.mrctl.write("lines", b"\n".join(lines) + b"\n")
    job = cluster.mrctl.submit("sort", source, "--split-size", "1M", "--reducers", 4)
    written = b"".join(path.read_bytes() for path in sorted(job.output.glob("part-*")))
    assert written.split(b"\n")[:-1] == sorted(lines)
    return sum(sent_bytes(worker.pid) for worker in cluster.workers) / source.stat().st_size


def test_text_is_compressed(make_spread_cluster):
    lines = [b"%06d %s" % (n * 7919 % 200_003, b"GET /index.html " * 8) for n in range(200_000)]
    # Half of the runs change hosts.
    assert sort_across(make_spread_cluster(workers=2), "20mbit", lines) < 0.25


def test_text_and_noise_both_arrive_whole(make_spread_cluster):
    rng = random.Random(1)
    alphabet = bytes(byte if byte >= 32 else byte + 128 for byte in range(256))
    lines = [b"%05d " % n + b"text " * 200 for n in range(0, 8_000, 2)]
    lines += [b"%05d " % n + rng.randbytes(1_000).translate(alphabet) for n in range(8_000, 12_000)]
    rng.shuffle(lines)
    assert sort_across(make_spread_cluster(workers=2), "40mbit", lines) > 0.1
