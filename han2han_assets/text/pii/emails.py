"""Finding e-mail addresses."""

from han2han_assets.text.pii.patterns import Span, pattern

AT_SIGN = "[@＠]|%40|&#64;|&#x40;"

# A name is Latin or Hangul, never both, so that a particle beside the address stays.
_LATIN = r"[\wÀ-ÖØ-öø-ɏ.%+-]"
_ADDRESS = pattern(rf"""
    (?: (?:\G|(?<!{_LATIN})) [.%+-]*+ \K (?:[od]')? {_LATIN}++ | (?<![가-힣]) [가-힣]++ )
    @ (?> (?: (?:[a-z\d-]{{1,63}}|[가-힣][가-힣a-z\d-]{{0,62}}) \. ){{1,8}}
          (?: xn--[a-z\d-]++ | [a-z]{{2,}}+ | 한국 | 닷컴 | 닷넷 ) )
    (?! :[/~] | (?<=[a-z]{{5}})\( )  # host:/path, W@x.reshape(
""")
_NOT_A_MAILBOX = pattern(r"^git@ | \.(?:png|jpe?g|gif|svg|webp|js|css|service|local|localdomain)$")
_LOGIN = pattern(r"(?: ://[\w.:%-]* | \b(?:ssh|sftp)[ ](?:-\w[ ]\S+[ ])* )\Z")


def find(text: str) -> list[Span]:
    """Return the spans of the addresses, but not of logins, file names or code."""
    return [
        found.span()
        for found in (_ADDRESS.finditer(text) if "@" in text else ())
        if not _NOT_A_MAILBOX.search(found[0]) and not _LOGIN.search(text, max(found.start() - 60, 0), found.start())
    ]
