"""Spark's settings that change a query's rows, and that the embedded engine follows only at their defaults."""

from coconino.errors import ConfigurationError

_DEFAULTS = {
    "chunkBase64String.enabled": "true",
    "decimalOperations.allowPrecisionLoss": "true",
    "function.concatBinaryAsString": "false",
    "function.eltOutputAsString": "false",
    "groupByOrdinal": "true",
    "icu.caseMappings.enabled": "true",
    "jsonGenerator.ignoreNullFields": "true",
    "legacy.castComplexTypesToString.enabled": "false",
    "legacy.consecutiveStringLiterals.enabled": "false",
    "legacy.createEmptyCollectionUsingStringType": "false",
    "legacy.exponentLiteralAsDecimal.enabled": "false",
    "legacy.followThreeValuedLogicInArrayExists": "true",
    "legacy.interval.enabled": "false",
    "legacy.literal.pickMinimumPrecision": "true",
    "legacy.parser.havingWithoutGroupByAsWhere": "false",
    "legacy.setopsPrecedence.enabled": "false",
    "legacy.sizeOfNull": "true",
    "legacy.statisticalAggregate": "false",
    "legacy.typeCoercion.datetimeToString.enabled": "false",
    "orderByOrdinal": "true",
    "parser.quotedRegexColumnNames": "false",
    "timestampType": "TIMESTAMP_LTZ",
}


def require_followed(key: str, text: str) -> None:
    default = _DEFAULTS.get(key.removeprefix("spark.sql.")) if key.startswith("spark.sql.") else None
    if default is not None and text.strip().lower() != default.lower():
        raise ConfigurationError(
            f"The embedded engine always works as if {key} were {default}, so its rows would not be Spark's. "
            "Remove the setting, or use the Spark engine."
        )
