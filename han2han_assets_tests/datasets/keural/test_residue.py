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
    "{}<|",
    "{}</s> <|",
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
    f"{ANSWER}\nUser: hi\nAssistant: hello": "User:",
    f"{ANSWER}\nAssistant: 또 물어보세요.": "Assistant:",
    f"{ANSWER}user\n\n왜?": "user",
    "JWT 토큰은 인증에 씁니다 <|im_end|> 그리고 서명이 붙습니다.": "<|im_end|>",
    "좋은 태그는 여행 <unk> 맛집입니다.": "<unk>",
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
    ("파이프는?", "역방향 파이프는 <|"),
    ("기본 계정은?", "아래와 같습니다.\nUser: root\n비밀번호는 설치할 때 정합니다."),
    ("What is the login?", "Try these:\nUSER: admin\nPASS: admin"),
    ("Who works there?", "Dentist: treats patients.\nAssistant: prepares the tools."),
    ("Who works there?", "1. Dentist: treats patients.\n2. Assistant: prepares the tools."),
    ("어디를 바꿔?", "설정에서 db.user\n값을 바꾸세요."),
    ("모르는 말은?", "모델은 어휘에 없는 토큰을 모두 <unk> 하나로 바꿉니다."),
    ("잘 자는 법을 묻는 대화를 써 줘", "User: 어떻게 자?\nAssistant: 불을 끄세요."),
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


@pytest.mark.parametrize(
    "question", ["면접 잘 보는 법 예시 보여줘", "대화를 잘하는 법을 적어줘", "Give me interview tips."]
)
@pytest.mark.parametrize(("asker", "answerer"), [("### User:", "### Assistant:"), ("Human:", "Assistant:")])
def test_a_topic_asks_for_no_script(question, asker, answerer):
    assert finding(residue.find, question, f"{ANSWER}\n\n{asker} 날씨는?\n{answerer} 맑습니다.") == asker
