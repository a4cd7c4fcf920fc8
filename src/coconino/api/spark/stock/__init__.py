"""The data sources of stock Spark that read and write the same files as formats of ours. They are used where they can
be, since they need no Python on the executors, and are guarded so that they give the same rows.
"""

from coconino.api.spark.stock.csv_source import CsvSource
from coconino.api.spark.stock.source import JsonSource, ParquetSource, StockSource

STOCK_SOURCES: dict[str, StockSource] = {each.name: each for each in (ParquetSource(), CsvSource(), JsonSource())}
