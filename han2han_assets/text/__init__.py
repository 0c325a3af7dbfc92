"""Text work that datasets share: tokenizers, duplicates, overlap and seeded draws."""
