"""`@declare_type`, and the table of spatial types that it fills.

Engines hold a value of any such type as bytes. All else follows from its declaration: its name in SQL and in schemas,
its alias in DuckDB, its Arrow storage, its UDT on Spark, and what `createDataFrame`, `collect` and `show` do with it.
A function takes it as `Annotated[np.ndarray, T()]` for a batch, or as `Annotated[Span, T()]` for one row's bytes.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
import pyarrow as pa

from coconino.types import DataType, SpatialType


class TypeDeclaration(ABC):
    """How the values of one spatial type pass between Python and the engines. No single value is None."""

    data_type: ClassVar[SpatialType]  # its `typeName()` is its name in SQL
    python_class: ClassVar[type]  # of the values that users give and get

    @abstractmethod
    def from_bytes(self, stored: bytes) -> Any: ...

    @abstractmethod
    def to_bytes(self, value: Any) -> bytes: ...

    @abstractmethod
    def to_text(self, value: Any) -> str:
        """The value as `show` prints it."""

    def batch_from_bytes(self, stored: np.ndarray) -> np.ndarray:
        """The batch that a library function gets, from an object array of bytes and None."""
        values = (None if each is None else self.from_bytes(each) for each in stored)
        return np.fromiter(values, object, len(stored))

    def batch_to_bytes(self, batch: Any) -> Sequence[bytes | None]:
        """The inverse of `batch_from_bytes`, for what a library function returns."""
        return [None if value is None else self.to_bytes(value) for value in batch]

    def checked(self, stored: pa.Array) -> pa.Array:
        """The stored form of a user's values, or an error if the Python class can hold what the type cannot."""
        return stored

    def to_checked_bytes(self, value: Any) -> bytes:
        """`to_bytes` and `checked`, for one value."""
        return self.to_bytes(value)


D = TypeVar("D", bound=type[TypeDeclaration])
SPATIAL_TYPES: dict[DataType, TypeDeclaration] = {}


def declare_type(declaration: D) -> D:
    """Add a spatial type. Declare it in a module of `topics`, beside its functions."""
    SPATIAL_TYPES[declaration.data_type] = declaration()
    return declaration


def declaration_for(value: object) -> TypeDeclaration | None:
    """The declaration of the spatial type that a Python value has, if it has one."""
    return next((each for each in SPATIAL_TYPES.values() if isinstance(value, each.python_class)), None)
