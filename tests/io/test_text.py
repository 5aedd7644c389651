import pytest

from causal_asp.io.text import read_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["é", "größe,b\n1,2\n", "cost in £ and €\n" + "1.5\n" * 500])
def test_encoding_is_detected(tmp_path, encoding, text):
    (tmp_path / "file").write_bytes(f"name,{text}\n".encode(encoding))
    assert read_text(tmp_path / "file") == f"name,{text}\n"


def test_utf_8_after_an_ascii_first_block(tmp_path):
    text = "Beijing,Shanghai\n" * 300_000 + "größe\n"
    (tmp_path / "file").write_bytes(text.encode())
    assert read_text(tmp_path / "file").endswith("größe\n")
