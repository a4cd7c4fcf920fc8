"""Spatial SQL on the user's own SparkSession."""
