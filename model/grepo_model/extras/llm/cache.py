"""The LLM's answers, a small file for each. One that cannot be read or written is not kept."""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from grepo_indexer.storage import privacy

FORMAT = 1
_MOST_ANSWERS = 5000


class AnswerCache:
    def __init__(self, folder: Path, question: object) -> None:
        name = hashlib.sha256(json.dumps([FORMAT, question]).encode()).hexdigest()[:32]
        self._path = folder / "answers" / f"{name}.json"

    def read(self) -> str | None:
        with suppress(OSError, ValueError, LookupError, TypeError):
            stored = json.loads(self._path.read_bytes())
            if stored["format"] == FORMAT:
                return str(stored["answer"])
        return None

    def write(self, answer: str) -> None:
        with suppress(OSError):
            privacy.make_file(self._path).write_text(
                json.dumps({"format": FORMAT, "answer": answer})
            )
            if len(files := list(self._path.parent.iterdir())) > _MOST_ANSWERS:
                for file in sorted(files, key=os.path.getmtime)[: _MOST_ANSWERS // 10]:
                    file.unlink()
