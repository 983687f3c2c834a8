"""The workloads on ClickHouse: on_clickhouse.py WORKLOAD INPUT..."""

import os
import sys

import chdb

workload, source, *_ = sys.argv[1:]
ORDERS = "CSVWithNames, 'order UInt64, customer UInt64, day String, cents Int64, note String'"


def tabs(columns: str) -> str:
    return f"file('{source}', TabSeparatedRaw, '{columns}')"


weather = f"""select best.2, best.3 from (
    select arrayJoin(groupArraySorted(3)(
        (-toFloat32(substring(degrees, 1, -1)), stamp, degrees))) best
    from {tabs("stamp String, degrees String")}
    group by toFixedString(substring(stamp, 1, 7), 7))"""
query = {
    "weather": weather,
    "flowsort": f"""select * from {tabs("phone UInt64, up UInt64, down UInt64, total UInt64")}
        order by total desc, phone, toString(up)""",
    "sort": f"select * from {tabs('k FixedString(10), v String')} order by k",
    "wordcount": f"""select arrayJoin(splitByChar(' ', line)) word, count()
        from file('{source}', LineAsString) group by word""",
    "group": f"""select customer, count(), sum(cents) from file('{source}', {ORDERS})
        group by customer""",
    "join": f"""select `order`, customer, day, cents, note, name, country
        from file('{source}', {ORDERS}) orders
        join file('{sys.argv[-1]}', CSVWithNames,
                  'customer UInt64, name String, country String') customers using (customer)""",
    "jsonl": f"""select geo.country, page, count(), sum(bytes) from file('{source}', JSONEachRow,
        'geo Tuple(country String), page String, bytes Int64') group by 1, 2""",
}[workload]
os.mkdir("output")
chdb.query(f"""insert into function file('{os.getcwd()}/output/part-0', TabSeparatedRaw)
    {query}
    settings max_threads = {os.cpu_count()}, max_bytes_ratio_before_external_sort = 0""")
