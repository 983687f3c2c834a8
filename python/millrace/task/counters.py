"""The job's counters, as its functions see them."""

from millrace import _engine


def add_to_counter(name: str, amount: int = 1) -> None:
    """Within a function of a job, adds to one of the job's counters. Elsewhere it does nothing.

    Only the attempts whose work is used are counted. The totals are in last_job().counters, in
    mrctl status, and on the cluster's page. It also tells the cluster that a slow task is alive.
    """
    _engine.add_to_counter(name, amount)
