import pytest

from han2han_assets.pipeline.code import code_of
from han2han_assets.pipeline.user_code import import_function

SOURCE = """
import functools
from math import ceil as up, floor as down

def scaled(factor):
    def decorate(function):
        @functools.wraps(function)
        def wrapper(value):
            return factor * function(value)
        return wrapper
    return decorate

@scaled(2)
def rule(value):
    "Says what it does."
    return up(value) - down(value) + 1  # a remark

UNUSED = 5
"""


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("+ 1", "+ 1.0", True),
        ("ceil as up", "trunc as up", True),
        ("ceil as up, floor as down", "ceil as down, floor as up", True),
        ("from math", "from numpy", True),
        ("scaled(2)", "scaled(3)", True),
        ("factor * ", "factor + ", True),
        ("Says", "Tells", False),
        ("# a remark", "\n\n", False),
        ("UNUSED = 5", "UNUSED = 6", False),
    ],
)
def test_a_fingerprint_follows_what_the_code_does(tmp_path, old, new, counts):
    def fingerprint(source):
        (tmp_path / "edited_rule.py").write_text(source)
        return code_of(import_function("rule", f"{tmp_path}/edited_rule:rule"))

    assert (fingerprint(SOURCE) != fingerprint(SOURCE.replace(old, new))) == counts
