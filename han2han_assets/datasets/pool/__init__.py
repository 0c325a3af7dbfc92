"""The sentence pool of the Han2Han RL data. `assets.py` holds its stages."""
