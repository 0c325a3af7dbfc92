"""The built-in datasets, a folder for each card, and what they share."""
