import polars as pl
import pytest

from han2han_assets.datasets.keural import language

PASSAGE = "The river rises in the hills and it flows to the sea through three old towns. " * 4
ESSAY = "Tea is a drink that people make from dried leaves, and it has less caffeine than coffee. " * 3
KOREAN = "차는 말린 잎을 우려서 마시는 음료이며 커피보다 카페인이 적습니다."
CODE = "```python\n# add the numbers that are in the list\nprint(sum(numbers))\n```"


def turns(*dialogues):
    """Each dialogue is its texts, from the user and the assistant in turn."""
    rows = [
        (n, ("user", "assistant")[i % 2], text) for n, texts in enumerate(dialogues) for i, text in enumerate(texts)
    ]
    return pl.DataFrame(rows, {"dialogue": pl.UInt32, "role": pl.String, "content": pl.String}, orient="row")


def finding(find, *texts):
    found = find(turns(texts))
    return found["finding"].item() if len(found) else None


def wrong(lang, *texts):
    return finding(lambda rows: language.find_wrong(rows.with_columns(lang=pl.lit(lang))), *texts)


MEASURED = [
    ("ko", "차가 뭐야?", KOREAN),
    ("ko", "차가 뭐야?", ESSAY),
    ("ko", f"다음 글을 요약해 줘.\n{PASSAGE}", ESSAY),
    ("ko", f"{PASSAGE}\n무슨 내용이야?", KOREAN),
    ("ko", f"{CODE}\n설명 좀", CODE),
    ("ko", "1+1=?", "답은 둘입니다."),
    ("ko", CODE, KOREAN),
    ("en", "What is tea?", ESSAY),
    ("en", "What is tea?", KOREAN),
    ("en", "What does 사과 mean?", "It means an apple."),
    ("en", f"Summarize this text: {KOREAN}", ESSAY),
    (None, "1+1=?", "2"),
    (None, "茶是什么？", "一种饮料。"),
]


def test_the_language_is_measured():
    measured = dict(language.measure(turns(*(texts for _, *texts in MEASURED))).rows())
    assert [measured.get(n) for n in range(len(MEASURED))] == [lang for lang, *_ in MEASURED]


@pytest.mark.parametrize(
    ("lang", "texts"),
    [
        ("ko", ("차가 뭐야?", ESSAY)),
        ("ko", ("차가 뭐야?", "I don't know.")),
        ("ko", ("차가 뭐야?", f"차 (tea)\n{ESSAY}")),
        ("ko", ("차가 뭐야?", "茶是一种用叶子泡的饮料。")),
        ("ko", ("차가 뭐야?", "お茶は葉から作る飲み物です。")),
        ("ko", ("차가 뭐야?", "Чай делают из сухих листьев.")),
        ("ko", ("차가 뭐야?", KOREAN, "더 알려 줘", ESSAY)),
        ("ko", ("차가 뭐야?", ESSAY, "영어로 써 줘", ESSAY)),
        ("ko", ("영어 공부는 어떻게 해?", ESSAY)),
        ("ko", (f"한국어로 번역해 줘: {PASSAGE}", ESSAY)),
        ("ko", ("합을 구하는 코드를 짜 줘", f"{ESSAY}\n{CODE}")),
        ("en", ("What is tea?", KOREAN)),
        ("en", ("What is tea?", "茶是一种用叶子泡的饮料。")),
        ("en", ("What is tea?", "Es una bebida que se hace con las hojas que crecen por el monte.")),
    ],
)
def test_an_answer_in_another_language_is_quoted(lang, texts):
    assert wrong(lang, *texts) in "\n".join(texts[1::2])


@pytest.mark.parametrize(
    ("lang", "texts"),
    [
        *(("ko", ("답은?", answer)) for answer in ("42", "B", "(C)", "The Lord of the Rings", "y = 2x + 1", "東京")),
        ("ko", ("설치하려면?", "pip install numpy pandas scipy polars")),
        ("ko", ("합은?", CODE)),
        ("ko", ("합은?", "def total(xs):\n    return sum(x for x in xs if x is not None)")),
        ("ko", ("합을 구하는 코드를 짜 줘", f"Here is the code:\n{CODE}")),
        ("ko", ("차를 영어로 설명해 줘", ESSAY, "더 길게", ESSAY)),
        ("ko", (f"번역해 줘: {KOREAN}", ESSAY)),
        ("ko", ("문법을 고쳐 줘: He go to school and it are far.", "He goes there daily, as you said.")),
        ("ko", (f"첫 문장만 뽑아 줘: {PASSAGE}", PASSAGE[:77])),
        ("ko", ("안녕", KOREAN, "Can you tell me what tea is?", ESSAY)),
        ("en", ("How do you say that in Korean?", KOREAN)),
        ("en", ("What is the capital?", "Seoul (서울)")),
    ],
)
def test_other_answers_stay(lang, texts):
    assert wrong(lang, *texts) is None


def test_no_turns_give_no_rows():
    assert language.measure(turns()).schema == {"dialogue": pl.UInt32, "lang": pl.String}
    assert language.find_wrong(turns().with_columns(lang=pl.lit("ko"))).is_empty()


@pytest.mark.parametrize(
    "question",
    [
        "apple로 예문 3개 만들어줘",
        "토익 파트5 연습 문제 하나 내줘",
        "배송 지연 사과 메일 영어 작성 부탁해",
        "그 연설의 유명한 구절 원문 알려줘",
        "'반가워요'는 미국에서 뭐라고 해?",
        "미드저니에 넣을 고양이 프롬프트 만들어줘",
        "너는 번역가야. 차는 음료다.",
        "영어로 차 끓이는 법을 써 줘",
    ],
)
def test_a_request_can_imply_english(question):
    assert wrong("ko", question, ESSAY) is None


@pytest.mark.parametrize("question", ["Give me a Korean proverb.", "Greet my grandma in her language."])
def test_a_request_can_imply_korean(question):
    assert wrong("en", question, KOREAN) is None


@pytest.mark.parametrize(
    "question",
    ["번역가가 되려면?", "영어 단어 잘 외우는 법", "번역 잘하는 방법", "토익 문제 푸는 요령", "뇌의 영역을 알려 줘"],
)
def test_a_topic_invites_no_english(question):
    assert wrong("ko", question, ESSAY) == ESSAY[:40]


@pytest.mark.parametrize("question", ["Tell me about the French Revolution.", "What led to the Russian famine?"])
def test_a_topic_invites_no_korean(question):
    assert wrong("en", question, KOREAN) == KOREAN


def test_titles_are_no_sentences():
    assert wrong("ko", "비틀즈 대표곡은?", "1. Let It Be\n2. I Want to Hold Your Hand") is None


@pytest.mark.parametrize("start", ["See https://a.example/tea and", "See `tea` and", "Tea https://a.example"])
def test_the_finding_quotes_the_turn_as_it_is(start):
    answer = f"{start} {ESSAY}"
    assert wrong("ko", "차가 뭐야?", answer) == answer[:40]
