"""Parse lists in tables: CSV, and xlsx, ods and xls workbooks."""
