"""Each user's sessions, which half an hour of silence ends: sessions.py VISITS USERS OUTPUT"""

import sys
from collections.abc import Iterator
from typing import Any

import millrace as mr

Row = dict[str, Any]


def sessions(user: str, visits: Iterator[Row]) -> Iterator[Row]:
    first = last = next(visits)
    for visit in visits:
        if visit["time"] - last["time"] > 1800:
            yield {"user": user, "country": last["country"], "took": last["time"] - first["time"]}
            first = visit
        last = visit
    yield {"user": user, "country": last["country"], "took": last["time"] - first["time"]}


visits = mr.read_rows(sys.argv[1]).join(mr.read_rows(sys.argv[2]), on="user")
visits.group_by("user", order_by="time").flat_map(sessions).write(sys.argv[3], format="csv")
