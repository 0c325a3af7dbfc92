"""The files that hold a stage's rows: parts, their records, and tables that read them."""
