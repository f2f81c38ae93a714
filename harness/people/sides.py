"""Work and home. A scope on the work chat parts them; a person without one has only work."""

from dataclasses import dataclass

from harness.common.ids import SurfaceName
from harness.people.person import Person
from harness.people.preferences import Side as Side

SIDES: tuple[Side, ...] = ("work", "home")


@dataclass(frozen=True)
class Sides:
    work_surface: SurfaceName | None

    def is_split(self, person: Person) -> bool:
        return person.scope_on(self.work_surface).is_scoped

    def of(self, person: Person, project: str) -> Side:
        return "work" if person.scope_on(self.work_surface).admits(project) else "home"
