"""The three hottest readings of each month, into a file for each year: weather.py INPUT OUTPUT"""

import sys

import millrace as mr


def degrees(line: str) -> float:  # 1950-10-02 12:21:02<tab>41c
    return float(line.split("\t")[1].rstrip("c"))


hottest = mr.read_lines(sys.argv[1]).top(3, key=degrees, by=lambda line: line[:7])
hottest.sort(lambda line: line[:7]).write(sys.argv[2], by=lambda line: line[:4])
