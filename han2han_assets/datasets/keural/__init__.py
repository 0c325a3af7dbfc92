"""The Keural fluency corpus. `assets.py` holds its stages."""
