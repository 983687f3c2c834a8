"""Phone traffic in descending order of its total: flowsort.py INPUT OUTPUT"""

import sys

import millrace as mr


def traffic(line: str) -> tuple[str, int, int, int]:
    phone, up, down, *_ = line.split()
    return phone, int(up), int(down), int(up) + int(down)


flows = mr.read_lines(sys.argv[1]).filter(str.strip).map(traffic)
flows.sort(lambda flow: (-flow[3], flow[0])).write(sys.argv[2])
