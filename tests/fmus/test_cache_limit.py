import os
import time

import pytest

from contactor_hil import BadInputError
from contactor_hil.fmus import cache


def test_the_cache_drops_what_was_used_longest_ago(monkeypatch, tmp_path):
    def entry(name):
        return cache.entry_of("things", {name: bytes(400_000)})

    monkeypatch.setenv("CHIL_CACHE", str(tmp_path / "cache"))
    folders = {name: entry(name) for name in "abcd"}
    for age, folder in enumerate(folders.values()):
        os.utime(folder, (time.time() - 86400 * (9 - age),) * 2)
    entry("a")
    (cache.root() / ".pruned").unlink()
    monkeypatch.setenv("CHIL_CACHE_LIMIT", "1 GB")
    with pytest.raises(BadInputError, match="megabytes"):
        entry("e")
    monkeypatch.setenv("CHIL_CACHE_LIMIT", "1")
    entry("e")
    assert [name for name, folder in folders.items() if folder.exists()] == ["a", "d"]
