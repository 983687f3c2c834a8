from contextlib import ExitStack

import pytest
from harness.s3_proxy import Proxy
from harness.s3_servers import PROGRAMS, MinIO


@pytest.fixture(scope="session")
def server_of(tmp_path_factory):
    """Gives the server of a kind, which tests share."""
    if not PROGRAMS.is_dir():
        pytest.skip("scripts/test-servers has not installed the S3 servers")
    servers = {}
    with ExitStack() as stack:

        def server(kind):
            if kind not in servers:
                servers[kind] = stack.enter_context(kind(tmp_path_factory.mktemp("s3")))
            return servers[kind]

        yield server


@pytest.fixture
def kind():
    """A test that is for other servers too has this as a parameter."""
    return MinIO


@pytest.fixture
def bucket(server_of, kind):
    return server_of(kind).bucket()


@pytest.fixture
def proxy(bucket):
    with Proxy(bucket.server) as started:
        yield started


@pytest.fixture
def client(mrctl, proxy):
    """mrctl with no standing cluster, which reaches the bucket through the proxy."""
    mrctl.env |= proxy.env
    return mrctl
