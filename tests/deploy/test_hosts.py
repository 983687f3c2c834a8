"""The image's health check, and names that DNS does not know, with no Docker."""

from urllib.parse import urlsplit

import pytest
from faults.test_closed import make_certificate
from harness import PROJECT, is_sanitized, wait_until
from stack import run


def is_healthy(role, port):
    return run(PROJECT / "deploy/image/health", role, port, status=None).status == 0


@pytest.mark.parametrize("tls", [False, True], ids=["plain", "tls"])
def test_the_health_check_passes_only_servers_that_answer(make_cluster, tmp_path, tls):
    certificate, key = map(str, make_certificate(tmp_path, "cluster"))
    env = {"MR_TLS_CA": certificate, "MR_TLS_CERT": certificate, "MR_TLS_KEY": key} if tls else {}
    cluster = make_cluster(env=env)
    page = urlsplit(cluster.mrctl("ui").stdout).port
    shuffle = cluster.mrctl.json("workers")[0]["address"].split(":")[1]
    assert not is_healthy("master", shuffle)  # That answers, but not with 200.

    for role, port, server in (
        ("worker", shuffle, cluster.workers[0]),
        ("master", page, cluster.master),
    ):
        wait_until(lambda r=role, p=port: is_healthy(r, p), f"a healthy {role}")
        server.freeze()
        wait_until(lambda r=role, p=port: not is_healthy(r, p), f"the {role} to be found frozen")
        server.kill()
        assert not is_healthy(role, port)


@pytest.mark.skipif(is_sanitized(), reason="a sanitizer must be the first library to be loaded")
def test_hosts_are_called_by_names_that_only_the_c_library_knows(make_cluster, tmp_path):
    (tmp_path / "hosts").write_text("127.0.0.1 head.invalid\n")
    env = {"LD_PRELOAD": "libnss_wrapper.so", "NSS_WRAPPER_HOSTS": str(tmp_path / "hosts")}
    cluster = make_cluster(workers=0, env=env)
    by_name = cluster.address.replace("127.0.0.1", "head.invalid")
    assert cluster.mrctl.json("workers", "--live", "--master", by_name) == []
    cluster.add_worker("--master", by_name)
    cluster.wait_for_workers(1)
