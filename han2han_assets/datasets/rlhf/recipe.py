"""The `rlhf` section of the recipe. Each default is the card's value."""

from han2han_assets.datasets.masking import Masks
from han2han_assets.inputs.upstreams import RLHF
from han2han_assets.pipeline.file_keys import SomeFiles, TokenizerName
from han2han_assets.pipeline.section import Section, Share, Size, Whole


class RlhfRecipe(Section):
    """The filtered RLHF content corpus."""

    source_keys = ("files", "tokenizer", "source_dataset")

    files: SomeFiles = RLHF.files("train.jsonl")
    """Rows with `instruction`, `output` and perhaps `input`: paths, globs or Hub files, read in this order."""
    tokenizer: TokenizerName = "Qwen/Qwen3.5-4B-Base"
    """A Hub id, a folder or a tokenizer.json."""
    source_dataset: str | None = None
    """The `source_dataset` field of rows from local files: without it, `copy_of` or "local files"."""
    source_split: str = "train"
    """The `source_split` field."""
    mask: Masks = Masks()
    """The kinds of personal data that are masked."""
    min_length: Whole = 20
    """The fewest characters in a row."""
    max_control_share: Share = 0.05
    """A row with a larger share of control characters is broken. The card names no figure."""
    max_tokens: Size = 4096
    """The most tokens in a row."""
