"""The fixtures that every Python test may use."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

from harness import Cluster, Mrctl, SpreadCluster  # noqa: E402


@pytest.fixture
def mrctl(tmp_path: Path) -> Iterator[Mrctl]:
    """mrctl with no standing cluster, in tmp_path. Nothing may be left behind."""
    with Mrctl(tmp_path) as client:
        yield client


@pytest.fixture
def make_cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Cluster]]:
    """Starts clusters that the test may harm. Takes Cluster's keyword arguments."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(
            Cluster(tmp_path_factory.mktemp("cluster"), **options)
        )


@pytest.fixture
def make_spread_cluster(
    tmp_path_factory: pytest.TempPathFactory,
) -> Iterator[Callable[..., SpreadCluster]]:
    """The same, with each worker on a host of its own."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(
            SpreadCluster(tmp_path_factory.mktemp("cluster"), **options)
        )


@pytest.fixture(scope="session")
def shared_cluster(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Cluster]:
    root = tmp_path_factory.mktemp("cluster")
    with Cluster(root, workers=3, master_flags=["--scratch-dir", root / "scratch"]) as started:
        yield started


@pytest.fixture
def cluster(shared_cluster: Cluster, tmp_path: Path) -> Iterator[Mrctl]:
    """mrctl, in tmp_path, for a master and three workers that other tests use too."""
    with shared_cluster.client(tmp_path) as client:
        yield client
