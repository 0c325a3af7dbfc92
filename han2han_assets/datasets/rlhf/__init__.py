"""The filtered RLHF content corpus. `assets.py` holds its stages."""
