"""count_words.py RESULT: counts words with a module from --py-files and a text from --archives."""

import sys
from operator import add
from pathlib import Path

import normalise
from pyspark import SparkContext


def words_of(name: str) -> list[str]:
    """Runs on an executor, in whose working folder the archive lies unpacked."""
    return [normalise.word(word) for word in Path("books", name).read_text().split()]


def main() -> None:
    with SparkContext() as spark:
        words = spark.parallelize(["one.txt", "two.txt"], 2).flatMap(words_of)
        counts = words.map(lambda word: (word, 1)).reduceByKey(add, 2).collect()
    Path(sys.argv[1]).write_text(" ".join(f"{word}={count}" for word, count in sorted(counts)))


if __name__ == "__main__":
    main()
