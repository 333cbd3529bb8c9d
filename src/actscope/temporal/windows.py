"""A person's glimpses, each with those just before and after it."""

from __future__ import annotations

from dataclasses import dataclass, field

from actscope.perception.watching import Glimpse

_NEARLY = 0.8  # key frames are seldom exactly the wanted time apart


@dataclass(frozen=True)
class Window:
    glimpses: list[Glimpse]
    place: int

    @property
    def centre(self) -> Glimpse:
        return self.glimpses[self.place]

    def within(self, seconds: float) -> Window:
        """On each side, up to the first glimpse that is about that far away."""
        far = [abs(each.seconds - self.centre.seconds) >= _NEARLY * seconds for each in self.glimpses]
        first = max((at for at in range(self.place + 1) if far[at]), default=0)
        last = min((at for at in range(self.place, len(far)) if far[at]), default=len(far) - 1)
        return Window(self.glimpses[first : last + 1], self.place - first)


@dataclass
class Windows:
    """Those of one person's time in view, each as soon as it is whole."""

    reach_seconds: float
    glimpses: list[Glimpse] = field(default_factory=list)
    done: int = 0

    def add(self, glimpse: Glimpse | None) -> list[Window]:
        """None ends the time in view."""
        if glimpse:
            self.glimpses.append(glimpse)
        windows = []
        while self.done < len(self.glimpses) and (
            glimpse is None
            or glimpse.seconds - self.glimpses[self.done].seconds >= _NEARLY * self.reach_seconds
        ):
            windows.append(Window(self.glimpses, self.done).within(self.reach_seconds))
            del self.glimpses[: self.done - windows[-1].place]
            self.done = windows[-1].place + 1
        return windows
