"""Questions about a finished build, answered from the stage mechanism alone: explain, diff and the report."""
