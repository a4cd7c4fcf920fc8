"""Compare the embedded engine with real Spark: `python3 dev.py compare --count 50000 --seed 1`."""

import argparse
import collections
import os
import sys

from differential import answers
from differential.cases import generate
from differential.forms import TOPICS

from coconino.api.session import Session

# Tiny queries spend their time on planning, compiling and scheduling.
SPARK_SETTINGS = {
    "spark.sql.leafNodeDefaultParallelism": "1",
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
}


def local_spark():
    from pyspark.sql import SparkSession

    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    settings = SPARK_SETTINGS | {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    return spark


def on_local_spark(cases, likely_to_raise):
    import logging

    with local_spark() as spark:
        logging.disable()  # PySpark logs each error that it raises
        return answers.spark_answers(spark, cases, likely_to_raise)


def main(ask_spark=on_local_spark):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--topics", nargs="+", choices=list(TOPICS), default=list(TOPICS))
    parser.add_argument("--only", default="", help="a regular expression that a case's form must contain")
    parser.add_argument("--show", type=int, default=30, help="how many cases to print for each verdict")
    options = parser.parse_args()
    cases = generate(options.seed, options.count, options.topics, options.only)
    ours = answers.embedded_answers(Session(threads=1), cases)
    theirs = ask_spark(cases, {case for case in cases if ours[case].error})
    judged = collections.defaultdict(list)
    for case in cases:
        judged[answers.verdict(ours[case], theirs[case])].append(case)
    for verdict in (*answers.FAULTS, answers.REFUSED, answers.OTHER_CLASS):
        for case in sorted(judged[verdict][: options.show], key=lambda case: case.expression):
            print(f"{verdict.upper()} {case}\n  Spark: {theirs[case]}\n  ours:  {ours[case]}")
    answered = sum(not each.error for each in theirs.values())
    counts = ", ".join(f"{len(members)} {verdict}" for verdict, members in judged.items())
    refused = len(judged[answers.REFUSED]) / max(answered, 1)
    print(f"{len(cases)} cases: {counts}. Refused: {refused:.2%} of Spark's {answered} answers.")
    return any(judged[verdict] for verdict in answers.FAULTS)


if __name__ == "__main__":
    sys.exit(main())
