"""The engine on stock PySpark, classic or Connect. Importing it needs the extra `coconino[spark]`."""
