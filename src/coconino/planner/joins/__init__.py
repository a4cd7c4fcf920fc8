"""Recognise a spatial join, choose its strategy, and write the SQL that gives its rows."""
