"""Regular expressions that are compiled at their first use. Most runs need few of them."""

import re
from typing import AnyStr, cast


class _LazyPattern:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> object:
        """Compile the pattern, and keep its attribute, so that later uses do not come through here."""
        compiled = re.compile(self.pattern, self._flags)
        value = getattr(compiled, name)
        setattr(self, name, value)
        return value


def regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Return a pattern for a module's constant. Call its methods: the functions of `re` do not take it."""
    return cast(re.Pattern[AnyStr], _LazyPattern(pattern, flags))
