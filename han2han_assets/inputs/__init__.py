"""Finding, pinning and reading input files."""
