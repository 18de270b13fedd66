"""Counts the words in text files with Spark, and prints the most frequent long ones.

spark-submit --master yarn examples/wordcount.py FILE...
"""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from operator import add
from pathlib import Path

from pyspark import SparkContext

PARTITIONS = 8


def long_words(line: str) -> list[str]:
    return re.findall(r"[a-z]{6,}", line.lower())


def whereabouts(_: Iterable[str]) -> Iterator[str]:
    """Every container finds these variables in its environment."""
    yield "{CONTAINER_ID} on node {NM_HOST}:{NM_PORT}".format_map(os.environ)


def main(files: list[str]) -> None:
    text = [line for name in files for line in Path(name).read_text(encoding="utf-8").splitlines()]
    with SparkContext(appName="wordcount") as spark:
        lines = spark.parallelize(text, PARTITIONS)
        counts = lines.flatMap(long_words).map(lambda word: (word, 1)).reduceByKey(add)  # the shuffle
        top = counts.takeOrdered(10, key=lambda pair: (-pair[1], pair[0]))
        containers = sorted(set(lines.mapPartitions(whereabouts).collect()))

    print(f"The most frequent long words in {len(text)} lines:")
    for word, count in top:
        print(f"  {word:<14} {count:>4}  {'#' * (40 * count // top[0][1])}")
    print("Counted in:")
    for container in containers:
        print(f"  {container}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(sys.argv[1:])
