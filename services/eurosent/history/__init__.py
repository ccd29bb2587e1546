"""Every post read, with its scores, in Parquet. docs/history.md describes the files."""
