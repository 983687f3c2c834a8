"""The `hadoop` command. It uses only the standard library, so that any Python 3 can run it."""

from __future__ import annotations

import signal
import sys

from millrace_hadoop import files, streaming

# The release whose Streaming the tests compare ours with. mrjob picks its options by this.
_VERSION = "Hadoop 3.4.2\nThis is Millrace, which stands in for it."
_USAGE = """usage: hadoop version
       hadoop jar hadoop-streaming.jar ARGUMENT...
       hadoop fs -COMMAND ARGUMENT...     (hadoop fs -help lists the commands)
This is Millrace, which stands in for these commands of Hadoop's."""


def main(arguments: list[str]) -> int:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    command, *rest = arguments or [""]
    if command == "version":
        print(_VERSION)
        return 0
    if command == "jar" and rest:
        return streaming.run(rest[0], rest[1:])
    if command in ("fs", "dfs"):
        return files.run(rest)
    print(_USAGE, file=sys.stderr)
    return 0 if command in ("-h", "-help", "--help") else 1
