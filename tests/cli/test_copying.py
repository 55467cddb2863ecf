"""Both ends of a copy, with a buffer in place of the cluster."""

import io
import os

import pytest

from graphfarm.client.porter import Channel, PorterError, pack, unpack

READY = io.BytesIO()
Channel(None, READY.write).say(is_ready=True)


def packed(source):
    pack(source, Channel(io.BytesIO(READY.getvalue()).read, (wire := io.BytesIO()).write))
    return wire.getvalue()


def receive(wire, target):
    return unpack(Channel(io.BytesIO(wire).read, len), target)


def tree(folder, files=None):
    for name, text in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return {str(path.relative_to(folder)): path.is_dir() or path.read_text() for path in folder.rglob("*")}


def test_a_folder_joins_one_that_is_there(tmp_path):
    tree(tmp_path / "from", {"a": "new", "in/b": "", "in/.graphfarm.json": "{}", ".graphfarm/scratch": "x"})
    tree(tmp_path / "to", {"a": "old", "in/c": "c"})
    (tmp_path / "to/a").chmod(0o600)
    assert receive(packed(tmp_path / "from"), tmp_path / "to") == {"files": 3, "bytes": 5}
    assert tree(tmp_path / "to") == {"a": "new", "in": True, "in/b": "", "in/c": "c", "in/.graphfarm.json": "{}"}
    assert (tmp_path / "to/a").stat().st_mode & 0o777 == 0o600


def test_a_copy_that_is_cut_anywhere_changes_nothing(tmp_path):
    tree(tmp_path / "from", {"a": "new", "b": "new"})
    before, wire = tree(tmp_path, {"to/a": "old"}), packed(tmp_path / "from")
    for length in range(0, len(wire), 3):
        with pytest.raises(EOFError):
            receive(wire[:length], tmp_path / "to")
        assert tree(tmp_path) == before


@pytest.mark.parametrize("obstacle", ["file", "link"])
def test_what_is_in_the_way_stops_it_before_anything_is_replaced(tmp_path, obstacle):
    tree(tmp_path, {"from/a": "new", "from/z/b": "new", "to/a": "old", "elsewhere/b": "old"})
    (tmp_path / "to/z").symlink_to(tmp_path / "elsewhere") if obstacle == "link" else (tmp_path / "to/z").touch()
    before = tree(tmp_path)
    with pytest.raises(PorterError, match=f"is a {obstacle}"):
        receive(packed(tmp_path / "from"), tmp_path / "to")
    assert tree(tmp_path) == before


@pytest.mark.parametrize("path", ["../../outside", "{}/outside"])
def test_nothing_is_written_outside_the_target(tmp_path, path):
    sender = Channel(None, (wire := io.BytesIO()).write)
    sender.say(path=path.format(tmp_path), is_folder=True, mode=0)
    sender.say()
    with pytest.raises(PorterError, match="leads out"):
        receive(wire.getvalue(), tmp_path / "to")
    assert not tree(tmp_path)


def test_a_file_that_changes_meanwhile_is_refused(tmp_path):
    (file := tmp_path / "growing").write_text("first")

    def grow(data):
        if data.endswith(b"first"):
            os.truncate(file, 10)

    with pytest.raises(PorterError, match="changed while"):
        pack(file, Channel(io.BytesIO(READY.getvalue()).read, grow))
