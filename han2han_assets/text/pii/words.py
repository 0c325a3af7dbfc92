"""The words that say what a number is."""

from functools import lru_cache

from han2han_assets.text.pii.patterns import pattern

CORPORATE, OTHER = "corporate", "other"


def _words(english: str, korean: str) -> str:
    """Return a pattern of whole English words, though not those of a mask, and Korean ones with anything attached."""
    return rf"(?: (?<![a-z]) (?!(?-i:[A-Z]{{2,8}})\]) (?:{english}) (?:number|num|no)? s? (?![a-z]) | {korean} )"


_NUMBER = r"[ _]? (?: number|num|no|id|code|\# )"
_CORPORATE = r"법인의?[ ]?(?:등록|등기)?[ ]?번호"

# A label names the number that directly follows it. Of two that start together, the first listed counts.
_LABELS = {
    OTHER: _words(
        rf"""(?: order|reference|ref|confirmation|booking|reservation|ticket|model|product|item|transaction|policy|case
               | patent|routing|receipt|member(?:ship)?|message|user ) {_NUMBER}
        | invoice|tracking|serial|isbn|ean|upc|sku|imei|barcode|version|build|seed|doi|firmware|part
        | account[ _]?id|timestamp|ts|(?:created|updated|modified)_?at|(?:date)?time|epoch
        | balance|amount|total|price""",
        r"""(?: 주문|송장|등기|일련|예약|승인|접수|거래|제품|상품|모델|부품|관리|고객|회원|문서|증권|특허|출원|추적
              | 시리얼|쿠폰|핀|사업자[ ]?(?:등록)? ) [ ]? (?:번호|코드|넘버)
        | 바코드|품번|학번|사번|펌웨어|타임스탬프|시각|시간(?:[ ]?값)?|일시|버전|운송장|잔액|잔고|금액|한도|합계""",
    ),
    "phone": _words(
        r"""(?:tele|cell)?phone|tel|mobile|fax|whatsapp|hotline|landline|contact[ ]number|my[ ]cell
        | (?:cell|desk|office)(?=:)
        | (?:my|his|her|their|our)[ ](?:(?-i:[A-Z])[a-z]+[ ]|(?:new|home|work|office|cell)[ ])?number
        | (?:call|ring|text|dial|contact|reach)[ ](?:me|us|him|her|them)(?:[ ]back)?(?:[ ](?:at|on))?
        | (?:call(?:ed)?|reached|contacted|answering|messages?|texts|sms)[ ](?:at|on|to)(?:[ ]my(?:[ ][a-z]+)?)?""",
        r"전화|연락처|휴대폰|핸드폰|팩스|(?:폰|집|대표)[ ]?번호|(?<![가-힣\]])[제내][ ]?번호",
    ),
    "card": _words(
        r"(?:credit|debit|master)?card(?:[ ]account)?|visa|amex|american[ ]express|maestro|jcb|unionpay|cc",
        r"카드(?!뉴스)|아멕스",
    ),
    "resident_number": _words(
        r"resident(?:[ ]registration)?|rrn|(?:alien|foreigner)[ ]registration",
        rf"""(?:주민(?:[(/]법인\)?)?[ ]?(?:등록증?|번호)|외국인[ ]?등록증?|민번)
             (?: (?:[ ]?번호)? [ ]?(?:[(/·,|\s]|또는|및)[ ]? {_CORPORATE} )?""",  # a field of a form that takes either
    ),
    "bank_account": _words(r"account|acct|a/c|iban", r"계좌|통장"),
    "passport": _words(r"passport", r"여권"),
    "driver_license": _words(r"driv(?:er['’]?s?|ing)[ _]?licen[cs]e|dl", r"면허증?"),
    "ip": _words(r"ip|ipv4", r"아이피"),
    CORPORATE: _words(
        r"(?:corporate|corporation|company)[ _](?:registration|reg|number|no|id)|corp_?(?:reg)?_?no", _CORPORATE
    ),
}

# A hint only suggests a kind.
_REGIONS = "서울|부산|대구|인천|광주|대전|울산|경기|강원|충북|충남|전북|전남|경북|경남|제주"
_HINTS = {
    "phone": _words(
        r"""dial|contact|sms|(?<=\d[ -])(?:office|cell)
        | (?:call|cell|text|ring|reach)(?=(?:(?:[ ][a-z.]+){0,4}?[ ](?:at|on|is))?:?[ ][\d+(])""",
        r"연락|문의|통화|문자(?!열)",
    ),
    "card": _words(r"cardholder|credit|debit|discover|diners|cvv|cvc", r"신용|비자|유효기간"),
    "resident_number": _words(r"korean[ ]id", r"등본|초본|신분증"),
    "bank_account": _words(
        r"bank|wire|deposit|remit",
        r"""은행|뱅크|농협|수협|신협|우체국|금고|예금주|입금|송금|이체
          | (?:국민|신한|우리|하나|기업|제일|씨티|토스|카뱅|새마을) (?=[ :]{0,2}\d{3,6}[- ]?\d\d)""",
    ),
    "driver_license": _words(r"licen[cs]e", rf"(?:{_REGIONS}) (?=[ -]?\d\d-\d{{6}}-)"),
    "ip": _words(r"dns|ping|server|host|gateway", r"서버|게이트웨이"),
}

MENTIONS = {kind: pattern(f"{label} | {_HINTS.get(kind, '(?!)')}") for kind, label in _LABELS.items()}
"""For each kind, any word that brings it up."""

REQUESTS = {
    kind: pattern(rf"{label} (?: (?<=번호|연락처|number) | 의?[ ]?번호 | [ ]number )")
    for kind, label in _LABELS.items()
}
"""For each kind, the name by which one asks for such a number."""

_ANY_LABEL = "|".join(f"(?P<{kind}>{label})" for kind, label in _LABELS.items())
_LEADING = pattern(rf"""
    (?:{_ANY_LABEL}) (?: {_NUMBER} | 의?[ ]?번호 )? (?: [ ]?\([^()]{{1,12}}\) )?
    (?: \.?[ ](?:is|was) | ['’]s | [은는이가]?요? | 으?로 ) [ \t:=\#."'()|>-]*+
    (?: (?: [가-힣a-z]{{1,6}}(?:은행|뱅크) | 농협 | {_REGIONS} ) [ :-]* )?  # the issuer
    (?: (?<![,|\t].*[^:]) \s++ [-"'(>]? [ ]? )? \Z  # the last of a row of headings does not label the next row
""")
_TRAILING = pattern(rf"""
      [ ]?\( (?:{_ANY_LABEL}) (?:{_NUMBER}|[ ]?번호)? \)
    | (?: [은는이가][ ](?:[가-힣]{{1,6}}[ ]){{0,2}}? | [ ]is[ ](?:my|our|the|its)[ ] )
      (?:{_ANY_LABEL}) (?:{_NUMBER}|[ ]?번호)? (?: 입니다 | 이?[에예]요 | 이?[다야] | \. | $ )
    | [ -] (?P<phone>office|fax|mobile|cell) (?: [\n,;] | $ )
""")


@lru_cache(maxsize=32)  # several rules ask about each number
def label_between(before: str, after: str) -> str | None:
    """Return the kind that the words on either side call a number, if they do."""
    found = _LEADING.search(before) or _TRAILING.match(after)
    return found.lastgroup if found else None
