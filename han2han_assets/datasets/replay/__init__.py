"""The replay chat turns of the Han2Han RL data. `assets.py` and `komagpie.py` hold the stages of its two halves."""
