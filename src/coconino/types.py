"""SQL types and `Row`, named and shaped as in `pyspark.sql.types`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar


@dataclass(frozen=True)
class DataType:
    _sql_name: ClassVar[str] = ""

    @classmethod
    def typeName(cls) -> str:
        return cls.__name__.removesuffix("Type").lower()

    def simpleString(self) -> str:
        return self._sql_name or self.typeName()


class NullType(DataType):
    @classmethod
    def typeName(cls) -> str:
        return "void"


class BooleanType(DataType): ...


class NumericType(DataType): ...


class ByteType(NumericType):
    _sql_name = "tinyint"


class ShortType(NumericType):
    _sql_name = "smallint"


class IntegerType(NumericType):
    _sql_name = "int"


class LongType(NumericType):
    _sql_name = "bigint"


class FloatType(NumericType): ...


class DoubleType(NumericType): ...


class StringType(DataType): ...


class BinaryType(DataType): ...


class DateType(DataType): ...


class TimeType(DataType): ...


class TimestampType(DataType): ...


class TimestampNTZType(DataType):
    @classmethod
    def typeName(cls) -> str:
        return "timestamp_ntz"


@dataclass(frozen=True)
class AnsiIntervalType(DataType):
    """An interval whose type names its largest and smallest fields. With one field given, it is both."""

    _fields: ClassVar[tuple[str, ...]] = ()
    startField: int = -1
    endField: int = -1

    def __post_init__(self) -> None:
        if self.endField < 0:
            object.__setattr__(self, "endField", len(self._fields) - 1 if self.startField < 0 else self.startField)
        object.__setattr__(self, "startField", max(self.startField, 0))

    @property
    def field_names(self) -> tuple[str, ...]:
        return self._fields[self.startField : self.endField + 1]

    def simpleString(self) -> str:
        first, last = self.field_names[0], self.field_names[-1]
        return f"interval {first}" if first == last else f"interval {first} to {last}"


class DayTimeIntervalType(AnsiIntervalType):
    _fields = ("day", "hour", "minute", "second")
    DAY, HOUR, MINUTE, SECOND = range(4)


class YearMonthIntervalType(AnsiIntervalType):
    _fields = ("year", "month")
    YEAR, MONTH = range(2)


def interval_type(first: str, last: str) -> AnsiIntervalType | None:
    """The type from one field to another, such as `day` to `hour`. None if there is no such type."""
    for family in (DayTimeIntervalType, YearMonthIntervalType):
        names = family().field_names
        if first in names and last in names[names.index(first) :]:
            return family(names.index(first), names.index(last))
    return None


class SpatialType(DataType):
    """A type of our own, which engines hold as bytes. Each has a declaration (`spatial/spatial_types.py`)."""


class GeometryType(SpatialType):
    """A planar geometry, held as EWKB. Each value carries its own SRID."""


class GeographyType(SpatialType):
    """A geometry in longitude and latitude whose edges are great-circle arcs, held as EWKB."""


class Box2DType(SpatialType):
    """Held as the doubles of a `Box2D`."""


class Box3DType(SpatialType):
    """Held as the doubles of a `Box3D`."""


@dataclass(frozen=True)
class Geography:
    geometry: Any  # a Shapely object


@dataclass(frozen=True)
class Box2D:
    xmin: float
    ymin: float
    xmax: float
    ymax: float


@dataclass(frozen=True)
class Box3D:
    xmin: float
    ymin: float
    zmin: float
    xmax: float
    ymax: float
    zmax: float


@dataclass(frozen=True)
class DecimalType(NumericType):
    precision: int = 10
    scale: int = 0

    def simpleString(self) -> str:
        return f"decimal({self.precision},{self.scale})"


@dataclass(frozen=True)
class ArrayType(DataType):
    elementType: DataType
    containsNull: bool = True

    def simpleString(self) -> str:
        return f"array<{self.elementType.simpleString()}>"


@dataclass(frozen=True)
class MapType(DataType):
    keyType: DataType
    valueType: DataType
    valueContainsNull: bool = True

    def simpleString(self) -> str:
        return f"map<{self.keyType.simpleString()},{self.valueType.simpleString()}>"


@dataclass(frozen=True)
class StructField:
    name: str
    dataType: DataType
    nullable: bool = True
    metadata: dict[str, Any] | None = field(default=None, compare=False, repr=False)

    def simpleString(self) -> str:
        return f"{self.name}:{self.dataType.simpleString()}"


@dataclass(frozen=True)
class StructType(DataType):
    fields: list[StructField] = field(default_factory=list)

    def __hash__(self) -> int:
        return hash(tuple(self.fields))

    def __iter__(self) -> Iterator[StructField]:
        return iter(self.fields)

    def __len__(self) -> int:
        return len(self.fields)

    def __getitem__(self, key: int | str) -> StructField:
        if isinstance(key, int):
            return self.fields[key]
        if key not in self.names:
            raise KeyError(f"No field named {key}")
        return self.fields[self.names.index(key)]

    @property
    def names(self) -> list[str]:
        return [member.name for member in self.fields]

    def add(self, field: "str | StructField", data_type: DataType | None = None, nullable: bool = True) -> "StructType":
        if not isinstance(field, StructField):
            if not isinstance(data_type, DataType):
                raise TypeError(f"The field {field} needs a DataType.")
            field = StructField(field, data_type, nullable)
        self.fields.append(field)
        return self

    def fieldNames(self) -> list[str]:
        return self.names

    def simpleString(self) -> str:
        return f"struct<{','.join(member.simpleString() for member in self.fields)}>"

    def treeString(self) -> str:
        return "\n".join(["root", *_tree_lines(self, " |"), ""])


def has_spatial(data_type: DataType) -> bool:
    if isinstance(data_type, StructType):
        return any(has_spatial(each.dataType) for each in data_type)
    inner = [member for member in vars(data_type).values() if isinstance(member, DataType)]
    return isinstance(data_type, SpatialType) or any(map(has_spatial, inner))


def _tree_lines(parent: DataType, prefix: str) -> Iterator[str]:
    children: list[tuple[str, DataType, str, bool]] = []
    if isinstance(parent, StructType):
        children = [(member.name, member.dataType, "nullable", member.nullable) for member in parent]
    elif isinstance(parent, ArrayType):
        children = [("element", parent.elementType, "containsNull", parent.containsNull)]
    elif isinstance(parent, MapType):
        children = [
            ("key", parent.keyType, "", False),
            ("value", parent.valueType, "valueContainsNull", parent.valueContainsNull),
        ]
    for name, data_type, flag, value in children:
        shown = (
            data_type.simpleString() if isinstance(data_type, (DecimalType, AnsiIntervalType)) else data_type.typeName()
        )
        yield f"{prefix}-- {name}: {shown}" + (f" ({flag} = {str(value).lower()})" if flag else "")
        yield from _tree_lines(data_type, f"{prefix}    |")


class Row(tuple):
    """A result row: a tuple whose values can also be read by name, as `row.name` or `row["name"]`."""

    __fields__: Sequence[str] = ()

    def __new__(cls, *values: Any, **named: Any) -> "Row":
        if values and named:
            raise ValueError("A Row takes values by position or by name, not both.")
        return make_row(list(named), tuple(named.values())) if named else tuple.__new__(cls, values)

    def __call__(self, *values: Any) -> "Row":
        """Use a row of names as a class: `Row("x", "y")(1, 2)`."""
        return make_row(self, values)

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            return super().__getitem__(key)
        if key not in self.__fields__:
            raise KeyError(key)
        return super().__getitem__(self.__fields__.index(key))

    def __getattr__(self, name: str) -> Any:
        if name not in self.__fields__:
            raise AttributeError(name)
        return self[name]

    def __contains__(self, item: object) -> bool:
        return item in self.__fields__ if self.__fields__ else super().__contains__(item)

    def __reduce__(self) -> tuple[Any, ...]:
        return make_row, (self.__fields__, tuple(self))

    def __repr__(self) -> str:
        if not self.__fields__:
            return f"<Row({', '.join(map(repr, self))})>"
        return f"Row({', '.join(f'{name}={value!r}' for name, value in zip(self.__fields__, self))})"

    def asDict(self, recursive: bool = False) -> dict[str, Any]:
        return dict(zip(self.__fields__, map(_plain, self) if recursive else self))


def make_row(names: Sequence[str], values: Sequence[Any]) -> Row:
    row = tuple.__new__(Row, values)
    row.__fields__ = names
    return row


def _plain(value: Any) -> Any:
    if isinstance(value, Row):
        return value.asDict(recursive=True)
    if isinstance(value, list):
        return [_plain(member) for member in value]
    if isinstance(value, dict):
        return {key: _plain(member) for key, member in value.items()}
    return value


# A star import must not hand out this module's own imports.
__all__ = ["Row", "StructField", *(name for name in dir() if name.endswith("Type"))]
