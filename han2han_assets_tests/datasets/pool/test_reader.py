import pytest

from han2han_assets.errors import UserError
from han2han_assets_tests.support import han2han


def test_overrides_reach_the_column_and_the_command(project):
    project.set(readings={"朝鮮": "죠션"})
    project.build()
    assert project.split("train")["transcription"].str.starts_with("죠션").all()
    assert han2han("transcribe", "-c", project.config, input="朝鮮의 新聞\n").output == "죠션의 신문\n"


def test_any_function_can_read_and_a_change_to_its_data_is_noticed(project):
    code = """
import pathlib
WORD = pathlib.Path(__file__).with_name("word.txt").read_text(encoding="utf-8")
read = lambda text: text.replace("朝鮮", WORD) + "." * ("秘" in text)
"""
    (project.folder / "my_reader.py").write_text(code, encoding="utf-8")
    project.set(reader="my_reader:read")
    for word in ("조선", "죠션"):
        (project.folder / "word.txt").write_text(word, encoding="utf-8")
        project.build()
        assert project.split("train")["transcription"].str.starts_with(word).all()
    assert project.redone() == ["tokenizer_checked"]
    assert project.stats()["counts"]["transcription_length"] == 1
    assert "my_reader:read" in (project.out / "han2han-rl-data/README.md").read_text(encoding="utf-8")
    assert str(project.folder) not in (project.out / "stats/pool.json").read_text(encoding="utf-8")


def test_unread_hanja_are_counted(built):
    assert built.stats()["counts"]["unread_hanja"] == 0
    built.set(reader="builtins:str")
    built.build()
    counts = built.stats()["counts"]
    assert counts["unread_hanja"] == 6 * (counts["tokenizer_checked"] - 1) + 5


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"reader": "no_such_module:read"}, "cannot import no_such_module:read"),
        ({"reader": "transcribe"}, "module:function"),
        ({"reader": "builtins:len"}, "returned int"),
        ({"reader": "builtins:int"}, "raised ValueError"),
        ({"readings": {"朝鮮": "조"}}, "pool.readings"),
        ({"readings": {"朝鮮": "조선"}, "reader": "builtins:str"}, "only to the built-in reader"),
    ],
)
def test_a_bad_reader_gets_a_plain_message(project, keys, message):
    project.set(**keys)
    with pytest.raises(UserError, match=message):
        project.build()


def test_the_command_keeps_lines_as_they_are():
    result = han2han("transcribe", input="\ufeff新女性의 音樂\r\n\n金玉均은".encode())
    assert result.stdout_bytes.decode() == "신여성의 음악\r\n\n김옥균은"


def test_the_command_names_the_line_that_is_not_utf8():
    result = han2han("transcribe", input="一\n".encode() + "朝鮮".encode("cp949"))
    assert result.exit_code == 1
    assert "line 2: not UTF-8" in result.output
