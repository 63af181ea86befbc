"""From the record of a sweep to selection, statistics, tables and the report."""
