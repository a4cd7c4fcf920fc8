"""The error for a part of PySpark's API that the embedded engine does not have."""


class MissingAttribute(AttributeError):
    def __init__(self, owner: str, name: str) -> None:
        super().__init__(
            f"{owner} has no '{name}' on the embedded engine. If PySpark has it, use the Spark engine: "
            "pass a SparkSession to SedonaContext.create."
        )
