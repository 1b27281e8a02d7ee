"""The overview's scores as they were last drawn, to show while the world and its boundaries load."""

from contextlib import suppress

from pydantic import BaseModel, ValidationError
from rich.text import Span, Text

from socgate.runs.store import SAMPLE
from socgate.tui.cache import BoundaryCache, Key
from socgate.tui.workspace import Workspace


class Styled(BaseModel):
    words: str
    style: str
    spans: list[tuple[int, int, str]]

    @classmethod
    def of(cls, text: Text) -> "Styled":
        spans = [(each.start, each.end, str(each.style)) for each in text.spans]
        return cls(words=text.plain, style=str(text.style), spans=spans)

    @property
    def text(self) -> Text:
        return Text(self.words, self.style, spans=[Span(*each) for each in self.spans])


class Scoreboard(BaseModel):
    names: list[str]
    head: list[str]
    rows: list[list[Styled]]
    remarks: list[Styled]


class FirstScreen:
    """Only for the built-in world and policies, whose files are all in the cache's key."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, launched = workspace, workspace.launched
        is_built_in = not (launched.world or launched.policies or launched.corpus)
        self._cache = BoundaryCache(launched.cache if is_built_in else None, None)

    def get(self, width: int) -> Scoreboard | None:
        with suppress(ValidationError):
            if (key := self._key(width)) and (body := self._cache.read(key)):
                return Scoreboard.model_validate_json(body)
        return None

    def put(self, width: int, board: Scoreboard) -> None:
        if (key := self._key(width)) and board != self.get(width):
            self._cache.write(key, board.model_dump_json().encode())

    def _key(self, width: int) -> Key | None:
        workspace = self._workspace
        if workspace.options != workspace.launched or workspace.draft or workspace.world_problem:
            return None
        if workspace.run_path not in (None, SAMPLE) or workspace.run_problem:
            return None
        return ["first screen", str(width), SAMPLE.read_bytes() if workspace.run_path else b""]
