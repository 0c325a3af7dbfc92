import json
import random
import re
import runpy
from pathlib import Path

import polars as pl
import pytest

from han2han_assets.text import pii
from han2han_assets.text.pii import disguises
from han2han_assets.text.pii.settling import _masked_once, settled
from han2han_assets.text.pii.turn import Turn

LABEL = re.compile(r"⟦(\w+) ([^⟧]*)⟧")
LINES = Path(__file__).with_name("pii_cases.txt").read_text("utf-8").splitlines()
CASES = [line.replace("⏎", "\n") for line in LINES if line and not line.startswith("#")]
VALUES = {
    "email": "a.b@example.com",
    "phone": "010-2345-6789",
    "card": "4111-1111-1111-1111",
    "resident_number": "900101-1234567",
    "bank_account": "110-234-567891",
    "passport": "M12345678",
    "driver_license": "11-19-123456-71",
    "ip": "203.0.113.7",
}


def mask(*turns, kinds=pii.KINDS):
    """Mask the turns as one dialogue."""
    column = pl.Series(turns, dtype=pl.String)
    return pii.mask(column, kinds, column.shift()).to_list()


def test_labelled_cases_come_out_as_labelled():
    mistakes = {}
    for case in CASES:
        got = " ⇒ ".join(mask(*LABEL.sub(r"\2", case).split(" ⇒ ")))
        if got != LABEL.sub(lambda label: pii.MASKS[label[1]], case):
            mistakes[case] = got
    assert not mistakes


@pytest.mark.parametrize("kind", pii.KINDS)
def test_each_kind_is_a_switch(kind):
    turn = "카드, 계좌, 여권, 면허, 전화를 적습니다. " + ", ".join(VALUES.values())
    assert mask(turn, kinds=[kind]) == [turn.replace(VALUES[kind], pii.MASKS[kind])]
    assert mask(turn, kinds=[]) == [turn]


def test_an_unknown_kind_is_an_error():
    with pytest.raises(ValueError, match="address"):
        mask("", kinds=["address"])


def test_nulls_empty_input_and_the_argument_are_left_alone():
    turns = pl.Series("content", [None, "", "（a@example.com）"])
    assert pii.mask(turns, pii.KINDS).to_list() == [None, "", "（[EMAIL]）"]
    assert turns[2] == "（a@example.com）"
    assert mask() == []


PIECES = [
    *VALUES.values(),
    *"+82 (02) 0234567890 4111111111111111 1701031234567 555-0132 1 2345 567891 AB 12A34 - . , : + @ ( ) x".split(),
    *"카드 전화 법인번호 주민번호 주문번호 계좌 여권 면허 번호 call tel card number card@example.com a@b.한국".split(),
    *"[PHONE] [CARD] [ACCOUNT] ０ － ㅡ ** * ` \\ %40 %20 %EC &nbsp; <b> \u200b".split(),
    *"    \n",
]


def jumbles(seed, count):
    draw = random.Random(seed)
    return ["".join(draw.choices(PIECES, k=draw.randrange(12))) for _ in range(count)]


@pytest.mark.parametrize("seed", range(8))
def test_masking_is_idempotent_and_the_screen_hides_nothing(seed):
    turns, kinds = jumbles(seed, 200), random.Random(seed).sample(pii.KINDS, seed + 1)
    once = mask(*turns, kinds=kinds)
    assert mask(*once, kinds=kinds) == once
    unscreened = (settled({0: turn}, kinds)[0] for turn in map(Turn, turns, ["", *turns]))
    assert once == [turn.text for turn in unscreened]


def test_every_plain_character_has_an_origin():
    for text in jumbles(0, 500):
        origins = disguises.origins(text)
        assert len(origins) == len(disguises.plain(text))
        assert origins == sorted(set(origins))


@pytest.mark.parametrize("kind", pii.KINDS)
def test_no_disguise_hides_any_part(kind):
    draw = random.Random(kind)

    def disguised(character):
        forms = [character, chr(ord(character) + 0xFEE0)]
        if not character.isalnum():
            forms += [f"%{ord(character):02X}", f"\\{character}", f"**{character}"]
        if character == "-":
            forms += "‐–—−ㅡ"
        return draw.choice(forms)

    for _ in range(30):
        value = draw.choice(["", "\u200b", "\u2060", "\xad"]).join(map(disguised, VALUES[kind]))
        assert mask("계좌와 여권", f"네 {value}입니다")[1] == f"네 {pii.MASKS[kind]}입니다", value


def test_a_corporate_number_shields_no_other_and_timestamps_stay():
    draw = random.Random(0)
    for _ in range(100):
        resident = (
            f"{draw.randrange(40, 99)}{draw.randint(1, 12):02}{draw.randint(1, 28):02}-2{draw.randrange(10**6):06}"
        )
        parts = ["법인등록번호 110111-2468135", resident, str(draw.randrange(10**12, 2 * 10**12))]
        turn = draw.choice([", ", "\n", " / ", " 그리고 "]).join(draw.sample(parts, 3))
        assert mask(turn) == [turn.replace(resident, "[RRN]")]


@pytest.mark.parametrize("unit", ["1", "1 ", "1.", "@", "a@", "a@b.co_", "+821023456789", "0234567890, ", "M12345678"])
def test_the_passes_do_not_grow_with_the_text(unit):
    once = _masked_once(Turn("여권 카드 전화 " + unit * 300, ""), pii.KINDS, {})
    assert _masked_once(once, pii.KINDS, {}) == once


def test_real_dialogues_lose_their_addresses_and_numbers(real_data):
    lines = (real_data / "chat/ko_functionchat.jsonl").read_text("utf-8").splitlines()
    personal = re.compile(r"\w@\w|010-\d{4}")
    assert any(map(personal.search, lines))
    assert not any(map(personal.search, mask(*lines)))


def test_public_cases_meet_the_targets(real_data):
    benchmark = runpy.run_path(Path(__file__).parents[2] / "benchmarks/pii.py")
    cases = map(json.loads, (real_data / "pii/public_cases.jsonl").read_text("utf-8").splitlines())
    fitted = [case for case in cases if not benchmark["is_held_out"](case)]
    share = {kind: sum(flags) / len(flags) for kind, flags in benchmark["outcomes"](fitted, benchmark["ours"]).items()}
    assert min(share["resident_number"], share["email"]) >= 0.99
    assert min(share["card"], share["phone"]) >= 0.96
    assert share["look-alikes"] <= 0.02
