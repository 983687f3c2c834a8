"""The workloads on Polars: on_polars.py WORKLOAD INPUT..."""

import os
import sys

import polars as pl

workload, source, *others = sys.argv[1:]


def tabs(**schema: type) -> pl.LazyFrame:
    return pl.scan_csv(source, separator="\t", has_header=False, quote_char=None, schema=schema)


def weather() -> pl.LazyFrame:
    celsius = pl.col("celsius")
    return (
        tabs(stamp=pl.String, degrees=pl.String)
        .with_columns(
            celsius=pl.col("degrees").str.head(-1).cast(pl.Float32),
            month=pl.col("stamp").str.head(7),
        )
        .filter(celsius >= celsius.top_k(3).min().over("month"))
        .sort("month", "celsius", "stamp", descending=[False, True, False])
        .group_by("month")
        .head(3)
        .select("stamp", "degrees")
    )


def flowsort() -> pl.LazyFrame:
    return tabs(phone=pl.Int64, up=pl.Int64, down=pl.Int64, total=pl.Int64).sort(
        "total", "phone", pl.col("up").cast(pl.String), descending=[True, False, False]
    )


def sort() -> pl.LazyFrame:
    return tabs(k=pl.String, v=pl.String).sort("k")


def wordcount() -> pl.LazyFrame:
    return (
        tabs(line=pl.String)
        .select(word=pl.col("line").str.split(" "))
        .explode("word")
        .group_by("word")
        .len()
    )


def group() -> pl.LazyFrame:
    return pl.scan_csv(source).group_by("customer").agg(pl.len(), pl.sum("cents"))


def join() -> pl.LazyFrame:
    return pl.scan_csv(source).join(pl.scan_csv(others[0]), on="customer")


def jsonl() -> pl.LazyFrame:
    schema = {"geo": pl.Struct({"country": pl.String}), "page": pl.String, "bytes": pl.Int64}
    return (
        pl.scan_ndjson(source, schema=schema)
        .group_by(pl.col("geo").struct.field("country"), "page")
        .agg(pl.len(), pl.sum("bytes"))
    )


def pagerank() -> pl.LazyFrame:
    links = tabs(src=pl.Int64, dst=pl.Int64).collect().lazy()
    ends = [links.select(node="src", leaves=1), links.select(node="dst", leaves=0)]
    ranks = (
        pl.concat(ends)
        .group_by("node")
        .agg(degree=pl.sum("leaves"))
        .with_columns(rank=1.0)
        .collect()
        .lazy()
    )
    for _ in range(10):
        shares = ranks.filter(pl.col("degree") > 0).select(
            src="node", share=pl.col("rank") / pl.col("degree")
        )
        sums = links.join(shares, on="src").group_by(node="dst").agg(pl.sum("share"))
        ranks = (
            ranks.join(sums, on="node", how="left")
            .select("node", "degree", rank=0.15 + 0.85 * pl.col("share").fill_null(0))
            .collect()
            .lazy()
        )
    return ranks.select("node", "rank")


WORKLOADS = (weather, flowsort, sort, wordcount, group, join, jsonl, pagerank)
rows = {function.__name__: function for function in WORKLOADS}[workload]()
os.mkdir("output")
rows.sink_csv("output/part-0", separator="\t", include_header=False, quote_style="never")
