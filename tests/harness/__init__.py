"""Real Millrace processes for tests, and plain answers to compare theirs with.

The fixtures are in tests/conftest.py:

    def test_counts_words(cluster):
        text = generate.words(seed=1, lines=100)
        job = cluster.submit("wordcount", cluster.write("in.txt", text), "--reducers", 2)
        assert sorted(job.lines) == reference.wordcount(text)
"""

from harness import generate, reference
from harness.cluster import Cluster, Server
from harness.hosts import SpreadCluster
from harness.mrctl import Job, Mrctl, Outcome, Running, read_parts
from harness.places import BUILD, PROJECT, PYTHON_PACKAGES, SAMPLES, is_sanitized, program
from harness.processes import PATIENCE_SECONDS, processes_under, wait_until

__all__ = [
    "BUILD",
    "PATIENCE_SECONDS",
    "PROJECT",
    "PYTHON_PACKAGES",
    "SAMPLES",
    "Cluster",
    "Job",
    "Mrctl",
    "Outcome",
    "Running",
    "Server",
    "SpreadCluster",
    "generate",
    "is_sanitized",
    "processes_under",
    "program",
    "read_parts",
    "reference",
    "wait_until",
]
