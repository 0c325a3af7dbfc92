"""The HTML report: one self-contained page, made only from what the stage mechanism records."""
