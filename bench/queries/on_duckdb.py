"""The workloads on DuckDB: on_duckdb.py WORKLOAD INPUT..."""

import os
import sys

import duckdb

workload, source, *others = sys.argv[1:]
db = duckdb.connect(config={"temp_directory": "spills"})


def tabs(columns: str) -> str:
    return (
        f"read_csv('{source}', delim='\t', header=false, quote='', escape='', "
        f"auto_detect=false, columns={{{columns}}})"
    )


def weather() -> str:
    return f"""select best.stamp, best.degrees from (
        select unnest(min({{rank: -degrees[:-2]::double, stamp: stamp, degrees: degrees}}, 3)) best
        from {tabs("stamp: 'VARCHAR', degrees: 'VARCHAR'")} group by stamp[:7])"""


def flowsort() -> str:
    flow = tabs("phone: 'BIGINT', up: 'BIGINT', down: 'BIGINT', total: 'BIGINT'")
    return f"select * from {flow} order by total desc, phone, up::varchar"


def sort() -> str:
    return f"""select * from {tabs("k: 'VARCHAR', v: 'VARCHAR'")} order by k"""


def wordcount() -> str:
    return f"""select word, count(*) from (select unnest(string_split(line, ' ')) word
        from {tabs("line: 'VARCHAR'")}) group by word"""


def group() -> str:
    return f"select customer, count(*), sum(cents)::bigint from '{source}' group by customer"


def join() -> str:
    db.sql("set preserve_insertion_order = false")
    return f"select * from '{source}' join '{others[0]}' using (customer)"


def jsonl() -> str:
    return f"""select geo.country, page, count(*), sum(bytes)::bigint from read_ndjson('{source}',
        columns={{geo: 'STRUCT(country VARCHAR)', page: 'VARCHAR', bytes: 'BIGINT'}})
        group by all"""


def pagerank() -> str:
    db.sql(f"""create table links as from {tabs("src: 'BIGINT', dst: 'BIGINT'")}""")
    db.sql("""create table ranks as select node, sum(leaves)::bigint degree, 1::double rank
        from (select src node, 1 leaves from links union all select dst, 0 from links)
        group by node""")
    for _ in range(10):
        db.sql("""create or replace table ranks as
            select node, degree, 0.15 + 0.85 * coalesce(share, 0) rank from ranks left join (
                select dst node, sum(share) as share from links join (
                    select node src, rank / degree as share from ranks where degree > 0) using (src)
                group by dst) using (node)""")
    return "select node, rank from ranks"


WORKLOADS = (weather, flowsort, sort, wordcount, group, join, jsonl, pagerank)
query = {function.__name__: function for function in WORKLOADS}[workload]()
os.mkdir("output")
db.sql(f"copy ({query}) to 'output/part-0' (format csv, delimiter '\t', header false, quote '')")
