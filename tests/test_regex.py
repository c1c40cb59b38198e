import re

import pytest

from lorelint.regex import regex


def test_a_pattern_is_compiled_only_when_it_is_used():
    broken = regex("(")
    assert broken.pattern == "("
    with pytest.raises(re.error):
        broken.search("")


def test_a_pattern_keeps_its_flags():
    assert regex("a+", re.IGNORECASE).findall("aA-A") == ["aA", "A"]
