"""A word count with a Python function, on Millrace: on_millrace.py INPUT"""

import sys

import millrace as mr


def words(line: str) -> list[str]:
    return line.lower().split()


mr.read_lines(sys.argv[1]).flat_map(words).count_by_value().write("output")
