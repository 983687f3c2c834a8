"""A word count with a Python function, on PySpark: on_spark.py INPUT"""

import operator
import os
import sys

from pyspark import SparkConf, SparkContext

SETTINGS = {
    "spark.driver.memory": "8g",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.local.dir": ".",
}

os.environ["PYSPARK_PYTHON"] = sys.executable
os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
lines = SparkContext("local[*]", conf=SparkConf().setAll(SETTINGS.items())).textFile(sys.argv[1])
pairs = lines.flatMap(lambda line: [(word, 1) for word in line.lower().split()])
pairs.reduceByKey(operator.add).map(lambda pair: f"{pair[0]}\t{pair[1]}").saveAsTextFile("output")
