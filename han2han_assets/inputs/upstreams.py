"""The repositories that the cards name: their revisions, licences and credits."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Upstream:
    repository: str
    license: str | None  # as the Hub spells it; None where the repository states none
    revision: str | None = None  # None: `main`, resolved once
    host: str = "hf"
    notice: str = ""
    citation: str = ""
    constituents: tuple[tuple[str, str | None], ...] = ()  # the datasets merged into it, and their licences

    def files(self, *names: str) -> list[Any]:
        """Addresses for a recipe."""
        root = "hf://datasets/" if self.host == "hf" else "github://"
        return [f"{root}{self.repository}{f'@{self.revision}' if self.revision else ''}/{name}" for name in names]


OKHC = Upstream(
    "seyoungsong/Open-Korean-Historical-Corpus",
    "cc-by-nc-4.0",
    "2d16d39c774ef788069d63223d07e31e038c05df",
    citation="""@article{song2025open,
  author  = {Seyoung Song and Nawon Kim and Songeun Chae and Kiwoong Park and Jiho Jin and Haneul Yoo
             and Kyunghyun Cho and Alice Oh},
  title   = {Open Korean Historical Corpus: A Millennia-Scale Diachronic Collection of Public Domain Texts},
  journal = {arXiv preprint arXiv:2510.24541},
  year    = {2025}
}""",
)
INSTRUCTIONS = Upstream(
    "heegyu/open-korean-instructions",
    "mit",
    constituents=(
        ("KoAlpaca v1.0", "cc-by-nc-4.0"),
        ("KoAlpaca v1.1", None),
        ("ShareGPT DeepL ko", None),
        ("OIG-small-chip2-ko", "apache-2.0"),
        ("korquad-chat-v1", "mit"),
    ),
    citation="""@misc{kim2023openkoreaninstructions,
  author = {Heegyu Kim},
  title  = {open-korean-instructions},
  url    = {https://huggingface.co/datasets/heegyu/open-korean-instructions},
  year   = {2023}
}""",
)
KOMAGPIE = Upstream(
    "channelcorp/KoMagpie-raw",
    None,
    citation="""@misc{channelcorp2024komagpie,
  author = {Channel Corp.},
  title  = {KoMagpie-raw},
  url    = {https://huggingface.co/datasets/channelcorp/KoMagpie-raw},
  year   = {2024}
}

@article{xu2024magpie,
  author  = {Zhangchen Xu and Fengqing Jiang and Luyao Niu and Yuntian Deng and Radha Poovendran and Yejin Choi
             and Bill Yuchen Lin},
  title   = {Magpie: Alignment Data Synthesis from Scratch by Prompting Aligned LLMs with Nothing},
  journal = {arXiv preprint arXiv:2406.08464},
  year    = {2024}
}""",
)
RLHF = Upstream(
    "jojo0217/korean_rlhf_dataset",
    "apache-2.0",
    "01b06b9ced034b1460dfa5673e5174f4e7054b1b",
    constituents=(
        ("Stanford Alpaca", "cc-by-nc-4.0"),
        ("KoAlpaca v1.1", None),
        ("Dolly", "cc-by-sa-3.0"),
        ("OpenAssistant", "apache-2.0"),
    ),
)
KEURAL_CONVERSATION = Upstream(
    "mkd-chanwoo/keural-conversation-ko",
    "cc-by-4.0",
    "fcb975654651d55ff1a642455d620045b6d3f741",
    notice="Gemma's model-derivative notice applies to its rows; see its card.",
)
KOREAN_QA = Upstream("IkJun1/korean-qa-dataset", "mit", "e1f177a7497cf4e55e54d86101c6c522345441d2")
WRITING_STYLE = Upstream(
    "coastral/korean-writing-style-instruct", "apache-2.0", "9f31462314f07847534fd13f7406c330ab15d156"
)
KO_INSTRUCTION = Upstream("CarrotAI/ko-instruction-dataset", "apache-2.0", "5c0e2c0180b50400e401dd0b296043f18fc6cb3f")
REAL_QA = Upstream("beomi/KoAlpaca-RealQA", "cc-by-sa-4.0", "a7df38a0b2cc187b72b40330af81e7b9f28dd95b")
DOLLY = Upstream("databricks/databricks-dolly-15k", "cc-by-sa-3.0", "bdd27f4d94b9c1f951818a7da7fd7aeea5dbff1a")
OASST = Upstream("OpenAssistant/oasst2", "apache-2.0", "179dd21fc55192153d94adb0e0ce8f69e222bf75")
TASKMASTER = Upstream(
    "google-research-datasets/Taskmaster", "cc-by-4.0", "d92cb6af3005f1dc09c39e75e7daf4a04905e00b", host="github"
)
MULTIWOZ = Upstream("budzianowski/multiwoz", "mit", "fe0c8e65cfcd8462bd33c86e35f21addc84ca82b", host="github")

KNOWN = {value.repository.lower(): value for value in list(globals().values()) if isinstance(value, Upstream)}


def known(repository: str | None) -> Upstream | None:
    return KNOWN.get((repository or "").lower())
