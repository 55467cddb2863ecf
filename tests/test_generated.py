from tools.generate import generated


def test_generated_files_match_their_sources():
    stale = [path.name for path, text in generated().items() if path.read_text() != text]
    assert not stale, "run `make generate`"
