import re
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from han2han_assets.korean.reading import HANJA, check_overrides, text, transcribe, transcribe_column

PIECES = [
    *"金李女年不六十月率理樂氏一大塲々則第里甲子하할,○𠓪 \n1가씨\0\uf90a\uf981",
    "歷史",
    "博士",
    "玉均",
    "委任立法",
]
mixed = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)

EXAMPLES = {
    "initial-sound law": "歷史:역사 經歷:경력 女子:여자 男女:남녀 勞動:노동 來日:내일 理由:이유 眞理:진리",
    "law inside compounds": "新女性:신여성 委任立法:위임입법 日本留學生:일본유학생 國際勞働問題:국제노동문제",
    "no law at a suffix": "生産力:생산력 權力上:권력상 物質論者:물질론자 孔德里:공덕리 맑스論:맑스론",
    "렬 and 률": "比率:비율 確率:확률 先烈:선열 熱烈:열렬 分裂:분열 에너지率:에너지율",
    "不": "不足:부족 不當:부당 不可:불가 不實:부실 不注意:부주의 不적당:부적당",
    "several readings": """
        音樂:음악 娛樂:오락 樂園:낙원 自轉車:자전거 汽車:기차 統率:통솔 復活:부활 回復:회복 更生:갱생 變更:변경
        狀態:상태 賞狀:상장 省略:생략 反省:반성 便所:변소 便利:편리 憎惡:증오 善惡:선악 住宅:주택 綠茶:녹차 茶房:다방
    """,
    "customary readings": "困難:곤란 許諾:허락 木瓜:모과 智異山:지리산 數字:숫자 語句:어구",
    "names": "金玉均은:김옥균은 金氏:김씨 李光洙君:이광수군 沈大允:심대윤 朴龍雲:박용운 韓相龍:한상룡 金씨:김씨",
    "not names": "金額:금액 黃金:황금 金融上:금융상 金五十圓:금오십원 沈默:침묵",
    "numbers": "六月:유월 十月:시월 1925年度:1925년도 年度:연도 十餘年間:십여년간 30里:30리 參拾圓:삼십원",
    "units": "50里許:50리허 1男1女:1남1녀 5類:5류 석兩:석냥 甲午年末:갑오년말 30년來:30년래 第四則:제사칙 2女子:2여자",
    "stems of 하다": "率하고:솔하고 率이:율이 易하다:이하다 易의:역의 塞하야:색하야 則하야:칙하야 를論하다:를논하다",
    "classical function words": "欲速則:욕속즉 校則:교칙 一年復一年:일년부일년 復起:부기 復職:복직 易忘:이망",
    "places and foreign names": "新羅末:신라말 淸凉里町:청량리정 大馬路:대마로 太郞:태랑 安母尼亞:안모니아 里長:이장",
    "金 before a counter or a place": "金百圓:금백원 金鷄洞:금계동 金拾圓:금십원",
    "look-alike and simplified forms": "謚號:시호 短釰:단검 鍜鍊:단련 广告:광고 祟拜:숭배 祟:수 複雜:복잡 復雜:복잡",
    "ditto marks": "種々:종종 年々:연년 一步々々:일보일보 쟁々:쟁쟁 々:々",
    "variants": "工塲:공장 教育:교육 行為:행위 省畧:생략 音楽:음악 計畫:계획 到著:도착 著者:저자",
    "compatibility ideographs": "\uf98c史:역사 男\uf981:남녀 \uf967足:부족 \uf9bf:요 音\uf914:음악",
}


@pytest.mark.parametrize("kind", EXAMPLES)
def test_examples(kind):
    expected = dict(item.split(":") for item in EXAMPLES[kind].split())
    assert {word: transcribe(word) for word in expected} == expected


def test_a_title_after_a_space_makes_a_surname():
    assert transcribe("金 博士가 金 100원을") == "김 박사가 금 100원을"


@pytest.mark.parametrize(
    ("string", "reading"),
    [
        ("天地의 理를 알 理가 없다", "천지의 이를 알 리가 없다"),
        ("金에게 金을 주다", "김에게 금을 주다"),
        ("金○○와 沈X洙", "김○○와 심X수"),
        ("金, 朴 두 사람과 李, 金", "김, 박 두 사람과 이, 김"),
        ("金, 銀과 黃金, 李花", "금, 은과 황금, 이화"),
        ("金. 어서 오게.\n金. 30원", "김. 어서 오게.\n금. 30원"),
    ],
)
def test_a_lone_character_is_read_by_its_setting(string, reading):
    assert transcribe(string) == reading


def test_what_has_no_reading_stays():
    assert transcribe("\U00030edd字 \ud800") == "\U00030edd자 \ud800"


@given(st.one_of(mixed, st.text()))
def test_only_hanja_change_and_each_into_one_syllable(string):
    for before, after in zip(string, transcribe(string), strict=True):
        assert before == after or (re.fullmatch(HANJA, before) and "가" <= after <= "힣")


@given(st.lists(st.one_of(st.none(), mixed)), st.sampled_from([None, {"金李": "가나", "女": "다"}]))
def test_a_column_reads_as_its_rows_do(rows, overrides):
    readings = transcribe_column(pl.Series("target", rows, pl.String), overrides)
    assert (readings.name, readings.dtype) == ("target", pl.String)
    assert readings.to_list() == [None if row is None else transcribe(row, overrides) for row in rows]


def test_batches_and_threads_change_nothing(monkeypatch):
    column = pl.Series("a", ["金氏의 歷史", None, "", "一步", "々々", "1925", "年度" * 30] * 5)
    expected = transcribe_column(column).to_list()
    monkeypatch.setattr(text, "_BYTES_PER_BATCH", 40)
    with ThreadPoolExecutor(2) as threads:
        assert [result.to_list() for result in threads.map(transcribe_column, [column, column])] == [expected] * 2


def test_the_class_of_hanja_means_the_same_in_polars():
    sample = "가a々〇一㐀\uf900𠓪。"
    assert pl.Series([sample]).str.extract_all(HANJA)[0].to_list() == re.findall(HANJA, sample) == [*"々一㐀\uf900𠓪"]


@pytest.mark.parametrize(
    ("string", "overrides", "reading"),
    [
        ("柳成龍의 柳", {"柳成龍": "류성룡"}, "류성룡의 유"),
        ("大工塲", {"工場": "공작"}, "대공작"),
        ("金 \uf90a", {"金": "김", "\uf90a": "쇠"}, "김 쇠"),
        ("金海 金", {"金": "쇠", "金海": "금해"}, "금해 쇠"),
        ("比率", {"比率": "비률"}, "비률"),
        ("種々 種種", {"種々": "가지"}, "가지 종종"),
        ("\U00030edd", {"\U00030edd": "뱡"}, "뱡"),
        ("一", {"一二三四五六七八": "가나다라마바사아"}, "일"),
    ],
)
def test_overrides_win(string, overrides, reading):
    assert transcribe(string, overrides) == reading


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"歷史": "역"}, "differ in length"),
        ({"": ""}, "Hanja only"),
        ({"金씨": "김씨"}, "Hanja only"),
        ({"金": "k"}, "Hangul"),
        ({"金": None}, "Hangul"),
    ],
)
def test_bad_overrides_are_refused(overrides, message):
    with pytest.raises(ValueError, match=message):
        check_overrides(overrides)
    with pytest.raises(ValueError, match=message):
        transcribe("", overrides)


def test_one_string_is_read_without_polars():
    code = "import sys, han2han_assets.korean.reading as r; r.transcribe('歷史'); sys.exit('polars' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("normalise", [str, lambda string: unicodedata.normalize("NFC", string)], ids=["raw", "nfc"])
@pytest.mark.parametrize(
    ("files", "limit"),
    [(["court_aligned", "court_glosses"], 0.001), (["names"], 0.01), (["magazine_glosses", "speeches_glosses"], 0.005)],
)
def test_error_rate_on_gold_readings(real_data, files, limit, normalise):
    lines = [line for name in files for line in (real_data / f"gold/{name}.tsv").read_text("utf-8").splitlines()]
    source, gold = ("\n".join(column) for column in zip(*(line.split("\t") for line in lines), strict=True))
    reading = transcribe(normalise(source))
    wrong = [reading[found.start()] != gold[found.start()] for found in re.finditer(HANJA, source)]
    assert sum(wrong) / len(wrong) <= limit


def test_most_known_period_errors_stay_fixed(real_data):
    rows = [line.split("\t") for line in (real_data / "gold/period_errors.tsv").read_text("utf-8").splitlines()]
    assert sum(transcribe(span) == gold for span, gold, _ in rows) >= 0.8 * len(rows)
