"""The `replay` and `komagpie` sections of the recipe. Each default is the card's value."""

from typing import Annotated

from pydantic import Field

from han2han_assets.datasets.masking import Masks
from han2han_assets.inputs.upstreams import INSTRUCTIONS, KOMAGPIE
from han2han_assets.pipeline.file_keys import SomeFiles
from han2han_assets.pipeline.section import Section, Share, Size, Whole

GENERIC_PROMPTS = [
    "당신은 도움이 되는 한국어 어시스턴트입니다.",
    "주어진 질문에 정확하고 친절하게 답하시오.",
    "다음 작업을 수행하시오.",
    "사용자의 요청에 신중히 응답하시오.",
    "다음 질문에 답하시오.",
]


class TurnsRecipe(Section):
    source_keys = ("files",)

    files: SomeFiles
    train_size: Size = 4000
    """Rows in the train split."""
    validation_size: Size = 400
    """Rows in the validation split."""
    seed: Whole = 0
    """Seed of the draw, and of the choice among the generic prompts."""
    generic_prompts: Annotated[list[Annotated[str, Field(pattern=r"\S")]], Field(min_length=1)] = GENERIC_PROMPTS
    """System turns for rows that have no instruction of their own."""
    mask: Masks = Masks()
    """The kinds of personal data that are masked."""


class ReplayRecipe(TurnsRecipe):
    """Replay chat turns from open-korean-instructions."""

    files: SomeFiles = INSTRUCTIONS.files(
        "koalpaca.json", "OIG-smallchip2-ko.json", "korquad-chat.json", "sharegpt_deepl_ko.json"
    )
    """Rows whose `text` has <sys>, <usr> and <bot> tags: paths, globs or Hub files."""


class KomagpieRecipe(TurnsRecipe):
    """Replay chat turns from KoMagpie, which are never published."""

    files: SomeFiles = KOMAGPIE.files("data/train-*")
    """Rows with `instruction` and `output`: paths, globs or Hub files."""
    validation_share: Annotated[Share, Field(lt=1)] = 0.002
    """The share of rows set aside for validation to be drawn from. At least validation_size rows are."""
    split_seed: Whole = 42
    """Seed of the order in which rows are set aside."""
