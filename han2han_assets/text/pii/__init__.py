"""Masking personal data in a turn. Each kind is a shape, and a test of what the words around it call it.

Shapes are bounded by their own characters, never by `\\b`, which does not see the edge of 010-1234-5678로.
"""

from collections.abc import Callable, Collection, Iterator

import polars as pl
import regex

MASKS = {"email": "[EMAIL]", "phone": "[PHONE]", "card": "[CARD]", "resident_number": "[RRN]", "ip": "[IP]"}
KINDS = tuple(MASKS)

Found = Iterator[regex.Match[str]]

# Matching sees full-width forms, dashes and fixed spaces as ASCII. One character for one, so positions carry over.
_FOLD = str.maketrans(
    {chr(code): chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
    | dict.fromkeys("‐‑‒–—−", "-")
    | dict.fromkeys("\xa0\u2009\u202f\u3000", " ")
)


def _pattern(source: str) -> regex.Pattern[str]:
    return regex.compile(source, regex.ASCII | regex.IGNORECASE | regex.VERBOSE)


def _number(shapes: str, unmistakable: str = "(?!)") -> regex.Pattern[str]:
    """Shapes that are not part of a longer number, identifier or amount. An unmistakable one may touch letters."""
    return _pattern(rf"""
        (?=[\d+(])
        (?: (?<! \d | [\da-z]- ) (?:{unmistakable}) (?!-?\d)
          | (?: (?=[+(]) | (?<=\b(?:tel|fax|hp))
              | (?<! [\da-z$₩€£] | \d[-.] | \b[a-z]+-(?<!(?:tel|fax|phone|mobile|card)-) ) )
            (?:{shapes})
            (?! \d | (?!x\d|ext)[a-z] | [-.]\d | 원(?!하|해|래|장) ) )
    """)


def _words(english: str, korean: str) -> regex.Pattern[str]:
    """Whole English words, though not those of a mask, or Korean ones with anything attached."""
    return _pattern(rf"(?<![a-z]) (?!(?-i:PHONE|CARD|RRN)\]) (?:{english}) s? (?![a-z]) | {korean}")


# Context stops at the next number or mask, so masking one number does not change the verdict on another.
_BEFORE = _pattern(r"(?r)[^\d\]]{0,40}")
_AFTER = _pattern(r"[^\d\[\n]{0,20}")


def _before(found: regex.Match[str]) -> str:
    return "".join(_BEFORE.findall(found.string, max(found.start() - 40, 0), found.start())[:1])


def _around(found: regex.Match[str]) -> tuple[str, str]:
    return _before(found), "".join(_AFTER.findall(found.string, found.end(), found.end() + 20)[:1])


def _digits(found: regex.Match[str]) -> str:
    return "".join(filter(str.isdigit, found[0]))


_OTHER_LABEL = _pattern(r"""
    (?: (?<![a-z]|card[ ])
        (?: (?: order|account|acct|invoice|tracking|serial|reference|ref|confirmation|booking|reservation|ticket|part
              | model|product|item|transaction|policy|case|patent|routing|receipt|licen[cs]e|member(?:ship)? )
            [ _]? (?: number|num|no|id|code|\# )
          | account|invoice|tracking|serial|isbn|ean|upc|sku|imei|barcode|timestamp|epoch|version|build|seed|doi
          | firmware|part )
      | (?: 주문|송장|운송장|등기|일련|예약|승인|접수|거래|제품|상품|모델|부품|관리|고객|회원|문서|증권
          | 특허|출원|추적|시리얼 )
        [ ]? (?: 번호|코드|넘버 )
      | 계좌(?:[ ]?번호)? | 바코드(?:[ ]?번호)? | 품번 | 학번 | 사번 | 펌웨어 | 타임스탬프 | 버전 | 운송장 )
    (?: [ ](?:is|was) | [은는이가] )? [\s:=\#."'*(]* $
    | (?: 은행|뱅크|농협|신협|우체국 ) [ ]$ (?<=(?:계좌|입금|송금|이체).*)
""")


def _is_something_else(found: regex.Match[str]) -> bool:
    """Directly labelled as an order number, an account, a barcode and so on."""
    return bool(_OTHER_LABEL.search(_before(found)))


_EMAIL = _pattern(r"""
    (?:\G|(?<![\w.%+-])) [.%+-]*+ \K (?:[od]')? [\w.%+-]++ @ (?> (?:[a-z\d-]{1,63}\.){1,8} [a-z]{2,24} )
    (?! :[/~] | (?<=[a-z]{5})\( )  # host:/path, W@x.reshape(
""")
_NOT_A_MAILBOX = _pattern(r"^git@ | \.(?:png|jpe?g|gif|svg|webp|js|css|service|local|localdomain)$")
_LOGIN = _pattern(r"(?: ://[\w.:%-]* | \b(?:ssh|sftp)[ ](?:-\w[ ]\S+[ ])* )$")


def _emails(text: str) -> Found:
    for found in _EMAIL.finditer(text):
        is_login = _LOGIN.search(text, max(found.start() - 60, 0), found.start())
        if not is_login and not _NOT_A_MAILBOX.search(found[0]):
            yield found


_GAP = r"(?:[ ]?[-.][ ]?|[ ])"
_AREA = r"(?:1[016-9]|2|3[1-3]|4[1-4]|5[1-5]|6[1-4]|70|80|50\d)"  # Korean, after the 0
_MOBILE = _pattern(r"010 [-_/] \d{4} [-_/] \d{4}")  # no less personal when it serves as a customer or account number
_PHONE_SHAPES = rf"""
      (?:\+|00)?82 {_GAP} (?:\(0\)[ ]?|0)? {_AREA} {_GAP} \d{{3,4}} {_GAP}? \d{{4}}
    | \(\+82\) {_GAP}? 0? {_AREA} {_GAP}? \d{{3,4}} {_GAP}? \d{{4}}
    | \+82 {_GAP}? 0? {_AREA} \d{{7,8}}
    | 010 {_GAP}? \d{{4}} {_GAP}? \d{{4}} | 01[16-9] \d{{7,8}}
    | (?: \(0{_AREA}\){_GAP}? | 0{_AREA}(?:\)[ ]?|{_GAP}) ) \d{{3,4}} {_GAP} \d{{4}}
    | (?:\+?1{_GAP}?)? (?: \([1-9]\d\d\){_GAP}? \d{{3}}{_GAP}? | [1-9]\d\d-\d{{3}}- | [2-9]\d\d\.\d{{3}}\. ) \d{{4}}
    | \+1 {_GAP}? [2-9]\d\d {_GAP}? \d{{3}} {_GAP}? \d{{4}}
    | (?<international> (?:\+[1-9]\d{{0,2}}|\(\+[1-9]\d{{0,2}}\)) [ .-] (?:\(\d{{1,4}}\)[ ]?)? \d{{1,5}}
                        (?:[ .-]\d{{2,8}}){{1,4}} )
    | (?<doubtful> \+[1-9]\d{{0,2}} [ -]? \d{{8,12}}
                 | 0\d{{1,4}} (?:[ -]?\d{{3,4}}){{2}} | 0\d (?:[ .]\d\d){{4}}
                 | 1?[2-9]\d\d [ -]? \d{{3}} [ -]? \d{{4}}
                 | (?<!\d[ ]) [2-9]\d\d-\d{{4}}(?<!00) )
"""
_PHONE = _number(_PHONE_SHAPES, unmistakable=_MOBILE.pattern)
_PHONE_WORDS = _words(
    r"(?:tele|cell)?phone|tel|mobile|fax|dial|contact|whatsapp|sms|hotline|landline|(?:my|his|her|their|our)[ ]number"
    # Words with other uses count only where they lead up to the number.
    r"|(?:call|cell|text|ring|reach(?:ed)?) (?= (?:.*[ ](?:me|us|at|on|is|number))? \W*$ )",
    r"전화|연락|휴대폰|핸드폰|팩스|문의|통화|문자(?!열)|(?:제|내|폰|집|대표)[ ]?번호",
)
_THOUSANDS = _pattern(r"\+\d{1,3} (?: (?:\.\d{3})+ | (?:[ ]\d{3})+(?<=000) )")


def _phones(text: str) -> Found:
    list_goes_on = -1  # a number that starts by here follows another with only ", " or " / " between
    for found in _PHONE.finditer(text):
        digits = _digits(found)
        if found["international"] and not 9 <= len(digits) <= 15:
            continue
        if _is_something_else(found) and not _MOBILE.fullmatch(found[0]):
            continue
        doubtful = found["doubtful"] or set(digits) <= {"0", "1"} or _THOUSANDS.fullmatch(found[0])
        if not doubtful or found.start() <= list_goes_on or any(map(_PHONE_WORDS.search, _around(found))):
            list_goes_on = found.end() + 3
            yield found


_CARD = _number(rf"""
      \d{{4}} (?<gap>{_GAP}) (?: \d{{4}} (?P=gap) \d{{4}} (?P=gap) \d{{3,4}} | \d{{6}} (?P=gap) \d{{4,5}} )
    | [1-9]\d{{14,15}} | 3\d{{13}} | [456]\d{{18}}
""")
_CARD_WORDS = _words(
    r"(?:credit|debit|master)?card(?:holder|number)?|credit|debit|visa|amex|american[ ]express|discover|cc|cvv|cvc",
    r"카드|신용|비자|아멕스",
)
_BITS_OR_YEARS = _pattern(r"[01]+ | (?:(?:19|20)\d\d)+")


def _cards(text: str) -> Found:
    if _CARD_WORDS.search(text):
        for found in _CARD.finditer(text):
            if not _BITS_OR_YEARS.fullmatch(_digits(found)) and not _is_something_else(found):
                yield found


_MONTH_AND_DAY = r"(?: (?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d) | (?:0[13-9]|1[0-2])30 | (?:0[13578]|1[02])31 )"
_RESIDENT = _number(rf"\d\d {_MONTH_AND_DAY} (?:[ ]?-[ ]?|[ ])? [1-8]\d{{6}}")
_CORPORATE_WORDS = _words(
    r"(?:corporate|corporation|company)[ ](?:registration|reg|number|no|id)", r"법인의?[ ]?(?:등록|등기)?[ ]?번호"
)
_RESIDENT_WORDS = _words(r"resident|rrn", r"주민|민번|외국인[ ]?등록")


def _resident_numbers(text: str) -> Found:
    """Where a turn speaks of both, only a number that follows the corporate label is left."""
    corporate, resident = _CORPORATE_WORDS.search(text), _RESIDENT_WORDS.search(text)
    if resident or not corporate:
        for found in _RESIDENT.finditer(text):
            since_resident = _RESIDENT_WORDS.split(_before(found))[-1]
            if not _CORPORATE_WORDS.search(since_resident) and not (found[0].isdigit() and _is_something_else(found)):
                yield found


_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IP = _number(rf"{_OCTET}(?:\.{_OCTET}){{3}}")
_IP_WORDS = _words(r"ip|ipv4|dns|ping|server|host|gateway", r"아이피|서버|게이트웨이")


def _ips(text: str) -> Found:
    for found in _IP.finditer(text):
        like_a_version = len(_digits(found)) <= 5
        if not _is_something_else(found) and (not like_a_version or _IP_WORDS.search(_before(found))):
            yield found


# For each kind, in the order applied: a Polars pattern that every turn with a find matches, and the finder.
_DIGIT, _DOT = "[0-9０-９]", "[.．]"
_BETWEEN = "[-_/＿／‐‑‒–—−－.．()（） \xa0\u2009\u202f\u3000]"
_LONG_NUMBER = f"{_DIGIT}(?:{_BETWEEN}*{_DIGIT}){{8}}|{_DIGIT}{{3}}[-‐‑‒–—−－]{_DIGIT}{{4}}"
_RULES: dict[str, tuple[str, Callable[[str], Found]]] = {
    "email": ("[@＠]", _emails),
    "card": (_LONG_NUMBER, _cards),
    "resident_number": (_LONG_NUMBER, _resident_numbers),
    "phone": (_LONG_NUMBER, _phones),
    "ip": (f"{_DIGIT}(?:{_DOT}{_DIGIT}+){{3}}", _ips),
}


def _mask_once(text: str, kinds: Collection[str]) -> str:
    folded = text.translate(_FOLD)
    for kind, (_, find) in _RULES.items():
        if kind in kinds and (spans := [found.span() for found in find(folded)]):
            edges = [0, *(edge for span in spans for edge in span), len(text)]
            text = MASKS[kind].join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
            folded = text.translate(_FOLD)
    return text


def _mask_turn(text: str, kinds: Collection[str]) -> str:
    """A mask can bare the edge of a neighbour, so repeat until nothing changes."""
    while (masked := _mask_once(text, kinds)) != text:
        text = masked
    return text


def mask(turns: pl.Series, kinds: Collection[str], previous: pl.Series | None = None) -> pl.Series:
    """The turns with personal data of these kinds replaced by `MASKS`. Masking the result again changes nothing."""
    if unknown := set(kinds) - set(KINDS):
        raise ValueError(f"unknown kinds of personal data {sorted(unknown)}; choose from {KINDS}")
    if not kinds:
        return turns
    suspects = turns.str.contains("|".join({_RULES[kind][0] for kind in kinds})).arg_true()
    masked = pl.Series([_mask_turn(text, kinds) for text in turns.gather(suspects)], dtype=pl.String)
    return turns.clone().scatter(suspects, masked)
