"""Regular expressions that are compiled at their first use. Most runs need few of them."""

import re
from typing import AnyStr, cast


class _Lazy:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> object:
        value = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, value)
        return value


def regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """As `re.compile`, for a module's constants. Call its methods: the functions of `re` do not take it."""
    return cast(re.Pattern[AnyStr], _Lazy(pattern, flags))
