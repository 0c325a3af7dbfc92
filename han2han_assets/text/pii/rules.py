"""The shapes of personal numbers. The looser a shape, the more evidence it needs."""

from han2han_assets.text.pii.numbers import digits, passes_luhn, unmistakable, whole
from han2han_assets.text.pii.rule import Rule
from han2han_assets.text.pii.turn import Evidence

_GAP = r"(?:[ ]?[-.][ ]?|[ ])"
_YEAR = r"(?:19|20)\d\d"
_NOT_A_DATE = rf"""(?! (?: {_YEAR} [-./ ]? (?:0?[1-9]|1[0-2]) [-./ ]? [0-3]?\d | [0-3]?\d [-./ ] [0-3]?\d [-./ ] {_YEAR}
                         | {_YEAR} [- ] {_YEAR} ) (?!-?\d) )"""
_NOT_AN_AMOUNT = r"""(?! (?: [1-9]\d*0000 | [1-9]\d*00-\d+00
                           | \+?[1-9]\d{0,2} (?: (?:\.\d{3}){1,5} | (?:[ ]\d{3}){1,5}(?<=000) ) ) (?![-. ]?\d) )"""
_NOT_BITS = r"(?! (?:[01][-. ]?){7,64}+ (?!\d) )"
_NOT_A_TIMESTAMP = (
    rf"(?! (?: 1[2-9]\d{{8}} (?:\d{{3}}){{0,2}} | {_YEAR} [01]\d[0-3]\d [0-2]\d (?:[0-5]\d){{0,2}} ) (?!\d) )"
)

_AREA = r"(?:1[016-9]|2|3[1-3]|4[1-4]|5[1-5]|6[1-4]|70|80|50\d)"  # Korean, after the 0
_EXTENSION = r"(?: x\d{1,5} | ~\d{1,2}(?![-.]?\d) )?"
_MOBILE = rf"010 (?: [ _]{{0,2}}[-_/·ㆍ][ _]{{0,2}} \d{{4}} ){{2}} {_EXTENSION}"
_PHONE = rf"""
    {_NOT_BITS} {_NOT_AN_AMOUNT}
    (?: (?:\+|00)?82 {_GAP} (?:\(0\)[ ]?|0)? {_AREA} {_GAP} \d{{3,4}} {_GAP}? \d{{4}}
      | (?:\(\+82\)|\+82) {_GAP}? 0? {_AREA} {_GAP}? \d{{3,4}} {_GAP}? \d{{4}}
      | 010 {_GAP}? \d{{4}} {_GAP}? \d{{4}} | 01[16-9] \d{{7,8}}
      | (?: \(0{_AREA}\){_GAP}? | 0{_AREA}(?:\)[ ]?|{_GAP}) ) \d{{3,4}} {_GAP} \d{{4}}
      | 0[789]0 - \d{{4}} - \d{{4}}  # Japanese mobile
      | (?:(?:\+|00)?1{_GAP}?)?
        (?: \([1-9]\d\d\){_GAP}? \d{{3}}{_GAP}? | [1-9]\d\d-\d{{3}}- | [2-9]\d\d\.\d{{3}}\. ) \d{{4}}
      | \+1 {_GAP}? [2-9]\d\d {_GAP}? \d{{3}} {_GAP}? \d{{4}}
      | (?= (?:[-+(). ]{{0,2}}\d){{9}} ) (?: \+[1-9]\d{{0,5}} | \(\+[1-9]\d{{0,2}}\) ) [ .-] (?:\(\d{{1,4}}\)[ ]?)?
        \d{{1,5}} (?:[ .-]\d(?=[ .-]\d\d))? (?:[ .-]\d{{2,8}}){{1,4}} )
    {_EXTENSION}
"""
_MOBILE_WITHOUT_ZERO = rf"{_NOT_AN_AMOUNT} 10 -? [2-9]\d{{3}} -? \d{{4}}"  # as a spreadsheet leaves it
_LIKELY_PHONE = rf"""
    {_NOT_A_DATE} {_NOT_AN_AMOUNT}
    (?: \+ {digits(9, 15)} | (?=0[1-9]) {digits(9, 12, "[ .-]")}
      | (?:\d{{1,3}}-)? [2-9]\d\d [ -]? \d{{3}} [ -]? \d{{4}}
      | (?<!\d[ ]) [2-9]\d\d-\d{{4}}(?<!00) )
    {_EXTENSION}
"""
_ANY_PHONE = rf"""
    {_NOT_A_DATE} {_NOT_AN_AMOUNT} (?! 1[568]\d\d [ -]? \d{{4}} (?![ -]?\d) )  # business lines
    (?! \d+\.\d+ (?![\d.-]) )
    (?: \+? {digits(7, 15, "[ .-]")} | (?:\+?\d{{1,3}}[ ]?)? \(\d{{1,5}}\) [ -]? {digits(6, 10, "[ .-]")} )
    {_EXTENSION}
"""

_CARD = rf"""
    {_NOT_BITS} (?! (?:{_YEAR}[-. ]?){{4}} )
    (?: \d{{4}} (?P<gap>{_GAP}|[_/]|[ ][ ])
        (?: \d{{4}} (?P=gap) \d{{4}} (?P=gap) (?:\d{{4}}-\d{{3}}|\d{{3,4}}) | \d{{6}} (?P=gap) \d{{4,5}} )
      | {_NOT_A_TIMESTAMP} [1-9]\d{{14,15}} | 3\d{{13}} | [456]\d{{18}} )
"""
# An issuer's prefix, and the length or grouping that goes with it.
_ISSUED_CARD = rf"""
    (?= (?: 4 | 5[0-8] | 2[2-7] | 35 | 6[02-7] | 9[04] )
        (?: \d*+ (?<=\d{{16}})(?<!\d{{17}}) | \d{{2,3}}\D{{1,3}}\d{{4}}\D )
      | (?: 3[47] | 1 | 2131 ) \d*+ (?<=\d{{15}})(?<!\d{{16}}) | 3[04678] (?: \d{{12}}(?!\d) | \d\d\D ) )
    {_CARD}
"""
_LIKELY_CARD = (
    rf"{_NOT_A_TIMESTAMP} {_NOT_AN_AMOUNT} (?: [2-69]\d{{11,18}} | [3-6]\d{{3}} (?:[ -]\d{{4}}){{2}} [ -]\d )"
)

_BIRTHDAY = r"\d\d (?: (?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d) | (?:0[13-9]|1[0-2])30 | (?:0[13578]|1[02])31 )"
_SERIAL = r"[1-8]\d{6}"

_NOT_ANOTHER_KIND = rf"(?! (?: {_PHONE} | {_BIRTHDAY}-?{_SERIAL} | \d{{3}}-\d\d-\d{{5}} ) (?!-?\d) )"
_IBAN = r"(?-i: [A-Z]{2}\d\d (?:[ ]?[A-Z\d]{4}){2,7} (?:[ ]?[A-Z\d]{1,3})? )"
_ACCOUNT = rf"""
      {_IBAN}
    | {_NOT_ANOTHER_KIND} (?! {_YEAR}-[01]\d-[0-3]\d | (?:\d{{4}}-){{2}}\d{{4}}(?!\d) )
      (?=\d{{3,6}}-\d{{2,8}}-\d) {digits(11, 14, "-")}
"""
_LIKELY_ACCOUNT = rf"""
    {_NOT_ANOTHER_KIND} {_NOT_A_DATE} {_NOT_AN_AMOUNT} {_NOT_A_TIMESTAMP} {_NOT_BITS}
    (?: \d{{10,14}} | (?:\d{{4}}-){{2}}\d{{4}}
      | (?=\d{{3,6}}[ ]\d{{2,6}}[ ]\d) (?=[\d ]{{0,9}}\d{{6}}) {digits(11, 14)} )
"""
_ANY_ACCOUNT = (
    rf"{_IBAN} | {_NOT_A_DATE} (?:(?=\d{{11}})|{_NOT_AN_AMOUNT}) (?: {digits(10, 17, '-')} | {digits(8, 17, _GAP)} )"
)

_LICENSE_REGION = r"(?:1[1-9]|2[0-8])"
_CODE = r"(?=[a-z\d]{0,12}?(?:[a-z]\d{5}|\d\d[a-z]\d\d)) [a-z\d]{6,16}"
_ANY_DOCUMENT = (
    rf"{_NOT_A_DATE} {_NOT_AN_AMOUNT} (?: {_CODE} | (?:[a-z]|(?-i:[A-Z]{{2}}))?? (?:-|(?<=[a-z])[ ])? {digits(7, 14)} )"
)

_OCTET = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_IP = rf"{_OCTET}(?:\.{_OCTET}){{3}}"

# In the order applied: what shape or label leaves in no doubt, then the usual shapes, then the loose ones.
RULES = (
    Rule("phone", Evidence.CORPORATE, unmistakable(_MOBILE)),
    Rule("resident_number", Evidence.CONTRARY, unmistakable(rf"{_BIRTHDAY} [ ]?-[ ]? {_SERIAL}")),
    Rule("phone", Evidence.CONTRARY, whole(r"(?<=(?:고객|회원)[ ]?번호[는은가:\s]{0,3}) 010 \d{8}")),
    Rule("card", Evidence.NONE, whole(_ISSUED_CARD), passes_luhn),
    Rule("bank_account", Evidence.LABELLED, whole(_ANY_ACCOUNT)),
    Rule("driver_license", Evidence.NONE, whole(rf"{_LICENSE_REGION}-\d\d-\d{{6}}-\d\d")),
    Rule("card", Evidence.TOPIC, whole(_CARD)),
    Rule("card", Evidence.LABELLED, whole(digits(12, 19, r"[ \n-]"))),
    Rule("resident_number", Evidence.NONE, whole(rf"(?!1\d{{12}}) {_BIRTHDAY} [ ]? {_SERIAL}")),  # not milliseconds
    Rule("resident_number", Evidence.TOPIC, whole(rf"{_BIRTHDAY} [./_] {_SERIAL} | \d{{6}} - {_SERIAL}")),
    Rule("resident_number", Evidence.NEAR, whole(rf"{_BIRTHDAY} (?=[3478]) {_SERIAL}")),  # born in the 2010s
    Rule("resident_number", Evidence.TOPIC, whole(rf"(?<=(?:뒷|뒤[ ]?)(?:자리|번호)[는은가:\s]{{0,3}}) {_SERIAL}")),
    Rule("phone", Evidence.NONE, whole(_PHONE)),
    Rule("ip", Evidence.NONE, whole(_IP), lambda address: len(address) > len("1.2.3.45")),
    Rule("ip", Evidence.NEAR, whole(_IP)),
    Rule("passport", Evidence.TOPIC, whole(r"(?-i:[A-Z]) (?:\d{8}|\d{3}[a-z]\d{4}) | (?-i:[A-Z]{2})\d{7}")),
    Rule("driver_license", Evidence.TOPIC, whole(r"(?:\d\d[ -])? \d\d [ -] \d{6} [ -] \d\d")),
    Rule("driver_license", Evidence.NEAR, whole(rf"{_LICENSE_REGION}\d{{10}}")),
    Rule("bank_account", Evidence.TOPIC, whole(_ACCOUNT)),
    Rule("card", Evidence.NEAR, whole(_LIKELY_CARD)),
    Rule("phone", Evidence.NEAR, whole(_LIKELY_PHONE)),
    Rule("phone", Evidence.TOPIC, whole(_MOBILE_WITHOUT_ZERO)),
    Rule("bank_account", Evidence.NEAR, whole(_LIKELY_ACCOUNT)),
    Rule("resident_number", Evidence.ASKED, whole(rf"\d{{6}} {_GAP}? \d{{7}}")),
    Rule("card", Evidence.ASKED, whole(digits(12, 19))),
    Rule("bank_account", Evidence.ASKED, whole(_ANY_ACCOUNT)),
    Rule("passport", Evidence.ASKED, whole(_ANY_DOCUMENT)),
    Rule("driver_license", Evidence.ASKED, whole(_ANY_DOCUMENT)),
    Rule("phone", Evidence.ASKED, whole(_ANY_PHONE)),
)
