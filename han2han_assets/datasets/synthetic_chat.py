"""Made-up questions and answers for the synthetic samples."""

import random
from collections.abc import Sequence

_WORDS = {
    "ko": (
        "봄 여름 가을 겨울 아침 저녁 주말 휴가철".split(),
        "서울 부산 제주 강릉 전주 경주 여수 춘천 대전 목포 안동 속초".split(),
        "산책 독서 등산 요리 사진 수영 공부 여행 낚시 달리기 그림 노래 캠핑 바둑 뜨개질 자전거".split(),
        "친구 가족 동료 이웃 동생 선배 아이들 부모님".split(),
        "천천히 꾸준히 가볍게 즐겁게 차분히 꼼꼼히 부지런히 여유롭게".split(),
    ),
    "en": (
        "spring summer autumn winter morning evening weekend holiday".split(),
        "Lisbon Oslo Quito Hanoi Perth Cairo Lima Tunis Riga Porto Cork Graz".split(),
        "walking reading hiking cooking sketching swimming studying fishing running singing camping cycling".split(),
        "friends family colleagues neighbours cousins classmates children parents".split(),
        "slowly steadily lightly happily calmly carefully early often".split(),
    ),
}
_QUESTION = {
    "ko": "{0}에 {1}에서 {3}하고 {2} 시작하려면 {5}일 동안 무엇을 준비할까요?",
    "en": "How do I plan {5} days of {2} in {1} with {3} this {0}?",
}
_ADVICE = {
    "ko": (
        "{1}에서는 {0}마다 {4} {2} 연습을 해 보세요.",
        "{3}에게 물어 {5}분쯤 {4} 계획하면 됩니다.",
        "{0} {2} 모임은 {1}에 {5}곳 있습니다.",
    ),
    "en": (
        "In {1}, try {2} {4} every {0}.",
        "Ask your {3} and plan {4} for {5} minutes.",
        "{1} has {5} {0} clubs for {2}.",
    ),
}


def pick(rng: random.Random, options: Sequence[str]) -> str:
    # `random()` is the one method whose sequence Python promises to keep.
    return options[int(rng.random() * len(options))]


def exchange(rng: random.Random, lang: str = "ko") -> tuple[str, str]:
    """A question and its answer."""

    def fill(template: str) -> str:
        return template.format(*(pick(rng, words) for words in _WORDS[lang]), 2 + int(rng.random() * 98))

    return fill(_QUESTION[lang]), " ".join(map(fill, _ADVICE[lang]))
