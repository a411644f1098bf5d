import pytest
import yaml

from bridge import ArmbridgeError
from bridge.text import read_text


@pytest.mark.parametrize("text", ["90° café", "é", "µm", "€5", "x: “a”", "<?xml version='1.0' encoding='koi8-r'?><é/>"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be"), ("", "cp1252")],
)
def test_text_is_read_however_it_was_saved(tmp_path, mark, encoding, text):
    (tmp_path / "note").write_bytes((mark + text).encode(encoding))
    assert read_text(tmp_path / "note", "note", 100) == text


def test_a_comment_in_another_code_page_leaves_the_values_alone(tmp_path):
    (tmp_path / "cell").write_bytes("height: 0.2  # 机、高さ。\n".encode("shift_jis"))
    assert yaml.safe_load(read_text(tmp_path / "cell", "cell file", 100)) == {"height": 0.2}


def test_the_limit_is_exact(tmp_path):
    (tmp_path / "note").write_text("x" * 2001)
    assert len(read_text(tmp_path / "note", "note", 2001)) == 2001
    with pytest.raises(ArmbridgeError, match="is larger than 2 kB"):
        read_text(tmp_path / "note", "note", 2000)


def test_a_folder_or_a_missing_file_is_named(tmp_path):
    for path in (tmp_path, tmp_path / "missing"):
        with pytest.raises(ArmbridgeError, match=f"poses file .*{path.name} cannot be read"):
            read_text(path, "poses file", 100)
