import random

import pytest

from han2han_assets.datasets.keural import residue
from han2han_assets_tests.datasets.keural.test_language import finding, turns

ANSWER = "물은 백 도에서 끓습니다."
WRAPPERS = [
    "{}<|eot_id|>",
    "{} </s></s>",
    "<s> {}</s>",
    "{}<|im_end|>\n<|im_start|>assistant",
    "<|start_header_id|>assistant<|end_header_id|>\n\n{}",
    "<start_of_turn>model\n{}<end_of_turn><eos>",
    "{}<|END_OF_TURN_TOKEN|>",
    "[|assistant|]{}[|endofturn|]",
    "{}<|im_end",
    "{}assistant",
    "assistant\n\n{}",
    "GPT: {}",
    "### Assistant:\n{}",
    "### 답변: {}",
    "**AI:** {}",
    "{}\n\n### User:",
]
RESIDUE = {
    "<s>": "<s>",
    "Assistant:": "Assistant:",
    f"{ANSWER}<|end|><|user|>왜?": "<|end|>",
    f"{ANSWER} [INST] 왜? [/INST] 기압 때문입니다.": "[INST]",
    f"{ANSWER}\n\n### Instruction:\n왜?": "### Instruction:",
    f"{ANSWER}\n\n### 질문: 왜?\n\n### 답변: 기압 때문입니다.": "### 질문:",
    f"{ANSWER}\nUSER: 왜?": "USER:",
    f"{ANSWER}\n\nHuman: 왜?": "Human:",
    f"{ANSWER}\n사용자: 왜?\nAI: 기압 때문입니다.": "사용자:",
    f"{ANSWER}assistant\n\n또 물어보세요.": "assistant",
}
SOUND = [
    ("<|eot_id|>가 뭐야?", "차례의 끝에 붙습니다. 예: 안녕 <|eot_id|>"),
    ("What is <|im_end|>", "It ends a turn."),
    ("라마의 채팅 템플릿은?", "<s>[INST] 질문 [/INST] 답 </s>"),
    ("끝은 어떻게 알아?", "모델이 `</s>`를 내면 끝납니다."),
    ("끝은 어떻게 알아?", "문장 끝에 </s> 토큰을 붙입니다."),
    ("예를 줘", "```\n<|im_start|>user\nHuman: 안녕\n```"),
    ("가격은?", "이제 반값입니다: <s>만 원</s>"),
    ("상담 대화를 써 줘", "User: 안녕\nAssistant: 안녕하세요"),
    ("Write a dialogue.", "AI: Hello.\nHuman: Hi."),
    ("약어를 풀어 줘", "AI: 인공지능\nML: 기계 학습"),
    ("염색체 수는?", "Human: 46\nDog: 78"),
    ("문제를 내 줘", "### Input:\n1 2\n\n### Output:\n3"),
    ("파이프는?", "f <| x |> g 처럼 씁니다."),
    ("Who helps?", "Ask the shop assistant"),
]


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_the_ends_of_an_answer_are_stripped(wrapper):
    assert residue.stripped(turns(("몇 도야?", wrapper.format(ANSWER))))[1] == ANSWER


@pytest.mark.parametrize("wrapper", ["Human: {}", "<s>[INST] {} [/INST]", "### Instruction:\n{}\n\n### Response:"])
def test_the_ends_of_a_question_are_stripped(wrapper):
    assert residue.stripped(turns((wrapper.format("몇 도야"), ANSWER)))[0] == "몇 도야"


@pytest.mark.parametrize("answer", RESIDUE)
def test_the_rest_is_found(answer):
    assert residue.stripped(turns(("몇 도야?", answer)))[1] == answer
    assert finding(residue.find, "몇 도야?", answer) == RESIDUE[answer]


@pytest.mark.parametrize("texts", SOUND)
def test_talk_code_and_scripts_stay(texts):
    assert tuple(residue.stripped(turns(texts))) == texts
    assert finding(residue.find, *texts) is None


def test_stripping_is_idempotent_and_independent_of_the_batch():
    draw = random.Random(0)
    answers = [draw.choice(WRAPPERS).format(draw.choice([ANSWER, *RESIDUE])) for _ in range(200)]
    rows = turns(*(("몇 도야?", answer) for answer in answers))
    once = residue.stripped(rows)
    assert residue.stripped(rows.with_columns(content=once)).equals(once)
    assert residue.stripped(rows[100:]).equals(once[100:])
    assert residue.stripped(turns()).is_empty()
