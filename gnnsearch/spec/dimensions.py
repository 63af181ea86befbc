"""The values that one option may take: a fixed value, a choice or a range."""

import math
from dataclasses import asdict, dataclass
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from pydantic import ConfigDict, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from gnnsearch.options import Options
from gnnsearch.spec.document import Place


@dataclass(frozen=True)
class Choice:
    """Distinct values. A fixed option is a choice of one."""

    values: tuple[Any, ...]

    @property
    def size(self) -> float:
        return len(self.values)

    @property
    def extremes(self) -> tuple[Any, ...]:
        return self.values

    def __contains__(self, value: Any) -> bool:
        return value in self.values

    def to_json(self) -> dict[str, Any]:
        return {"choices": to_jsonable_python(self.values)}


@dataclass(frozen=True)
class Range:
    """Numbers from `min` to `max`, both included. They are whole numbers if the bounds are."""

    min: float
    max: float
    log: bool = False
    step: float | None = None

    @property
    def whole(self) -> bool:
        return isinstance(self.min, int)

    @property
    def size(self) -> float:
        if not self.whole and self.step is None:
            return math.inf
        return round((self.max - self.min) / (self.step or 1)) + 1

    @property
    def values(self) -> tuple[Any, ...]:
        """Every value of a finite range."""
        start, step = Decimal(str(self.min)), Decimal(str(self.step or 1))
        return tuple(type(self.min)(start + index * step) for index in range(int(self.size)))

    @property
    def extremes(self) -> tuple[Any, ...]:
        return self.min, self.max

    def __contains__(self, value: Any) -> bool:
        if not isinstance(value, int | float) or not self.min <= value <= self.max:
            return False
        return self.size == math.inf or _divides(self.step or 1, self.min, value)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


Dimension: TypeAlias = Choice | Range


def parse_dimension(cls: type[Options], option: str, raw: Any, place: Place) -> Dimension:
    """A scalar is fixed, a list is a choice, and a mapping is a range."""
    if isinstance(raw, dict):
        return _parse_range(cls, option, raw, place)
    if not isinstance(raw, list | tuple) or _accepts(cls, option, raw):
        return Choice((parse_value(cls, option, raw, place),))
    if not raw:
        raise place.error("the list of choices is empty")
    return Choice(tuple(dict.fromkeys(parse_value(cls, option, value, place) for value in raw)))


def parse_value(cls: type[Options], option: str, raw: Any, place: Place) -> Any:
    with place.blamed():
        value = _adapter(cls, option).validate_python(raw)
    place.refuse_boolean(raw, value)
    if isinstance(value, Path):
        value = place.resolve(value).resolve()
        if not value.is_file():
            raise place.error(f"there is no file {value}")
    return tuple(value) if isinstance(value, list) else value


def _parse_range(cls: type[Options], option: str, raw: dict[str, Any], place: Place) -> Dimension:
    given = place.mapping(raw, "range key", ("min", "max", "log", "step"))
    if not {"min", "max"} <= given.keys():
        raise place.error("a range needs both `min` and `max`")
    low, high = (parse_value(cls, option, given[end], place / end) for end in ("min", "max"))
    log, step = given.get("log", False), given.get("step")
    if not (type(low) is type(high) and type(low) in (int, float)):
        raise place.error("only numbers have ranges; give a list of choices")
    if low > high:
        raise place.error(f"the range is empty: min {low} is above max {high}")
    if not isinstance(log, bool):
        raise (place / "log").error(f"expected true or false, got {log!r}")
    if log and (low <= 0 or step is not None):
        raise place.error("a `log` range needs a `min` above 0, and has no `step`")
    if step is not None:
        if type(step) not in (int, type(low)) or not 0 < step < math.inf:
            raise (place / "step").error(f"expected a positive {type(low).__name__}, got {step!r}")
        if not _divides(step, low, high):
            raise place.error(f"steps of {step} from {low} miss the end, {high}")
    return Choice((low,)) if low == high else Range(low, high, log, step)


def _divides(step: float, start: float, end: float) -> bool:
    steps = (end - start) / step
    return math.isclose(steps, round(steps), abs_tol=1e-9)


def _accepts(cls: type[Options], option: str, raw: Any) -> bool:
    try:
        _adapter(cls, option).validate_python(raw)
    except ValidationError:
        return False
    return True


@cache
def _adapter(cls: type[Options], option: str) -> TypeAdapter[Any]:
    field = cls.model_fields[option]
    annotation: Any = Annotated[field.annotation, *field.metadata, None]
    return TypeAdapter(annotation, config=ConfigDict(allow_inf_nan=False))
