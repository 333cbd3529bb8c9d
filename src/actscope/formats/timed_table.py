"""The rows of a CSV table of boxes in video, whether they are labels or another tool's detections."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from actscope.core.boxes import Box
from actscope.core.errors import FileError
from actscope.formats import columns
from actscope.formats.marks import from_corner_and_size
from actscope.formats.parsing import BadEntry, is_unknown, number
from actscope.formats.video_collector import frame_number

VIDEO_COLUMNS = "video videoname videoid videopath videofile clip file filename filepath path media"
_ROLES = columns.USUAL_ROLES | {
    "video": VIDEO_COLUMNS,
    "frame": "frame frameindex frameidx frameid framenumber framenum frameno",
    "seconds": "seconds second time timestamp timeseconds time(s) times sec t",
    "person": "person personid track trackid actor actorid id",
    "group": "group subject",
    "score": "score confidence conf",
}


@dataclass(frozen=True)
class TimedTable:
    place: str
    header: list[str]
    roles: dict[str, int]
    corners: tuple[str, ...]
    lines: list[columns.Line]

    @classmethod
    def read(cls, file: Path) -> TimedTable:
        table = columns.read_table(file, is_header)
        if table is None:
            raise FileError(file, "no header was found; expected one such as video,frame,label,x1,y1,x2,y2")
        place, header = table.first
        lines = [line for line in table.rest if line[1] != header]  # tables joined end to end
        roles = roles_of(header)
        if "person" in roles and header[roles["person"]].casefold() == "id":
            ids = [cells[roles["person"]] for _, cells in lines if len(cells) > roles["person"]]
            if len(set(ids)) == len(ids):  # it numbers the rows
                del roles["person"]
        return cls(place, header, roles, columns.box_roles(roles, file, place), lines)

    def row(self, cells: list[str]) -> dict[str, str]:
        return columns.cells_by_role(cells, self.header, self.roles)

    def box(self, row: dict[str, str]) -> Box | None:
        if all(is_unknown(row[role]) for role in self.corners):
            return None
        a, b, c, d = (number(row[role], role) for role in self.corners)
        return (a, b, c, d) if "x2" in self.corners else from_corner_and_size((a, b, c, d))


def roles_of(header: list[str]) -> dict[str, int]:
    return columns.roles_of(header, _ROLES)


def is_header(cells: list[str]) -> bool:
    roles = roles_of(cells)
    return "x1" in roles and ("frame" in roles or "seconds" in roles)


def is_fractions(box: Box) -> bool:
    """No person is one pixel. The allowance is for a corner that rounding put just outside."""
    return max(box) <= 1.5


def moment(row: dict[str, str]) -> tuple[int, float | None]:
    """The row's frame and None; or, if it gives only a time, 0 and that time."""
    if row.get("frame") or "seconds" not in row:
        return frame_number(number(row["frame"], "frame")), None
    return 0, seconds_in(row["seconds"])


def person_in(cell: str | None) -> str | None:
    """Trackers write -1 for a box that belongs to no track."""
    return None if is_unknown(cell) or cell == "-1" else cell


def seconds_in(cell: str) -> float:
    """Seconds, or a time such as `1:02.5` or `00:01:02,5`."""
    clock = re.fullmatch(r"(?:(\d{1,3}):)?(\d{1,4}):(\d{1,2}(?:[.,]\d+)?)", cell)
    if clock:
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
    seconds = number(cell, "the time")
    if seconds < 0:
        raise BadEntry(f"the time is {cell}, before the video starts")
    return seconds
