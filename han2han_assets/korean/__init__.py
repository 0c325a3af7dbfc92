"""Korean text: scripts, sentences and Hanja readings."""
