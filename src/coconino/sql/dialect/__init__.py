"""Read and write Spark SQL, through a subclass of sqlglot's Spark dialect."""
