"""The matcher pairs each item at most once, by the surest key that fits."""

from operator import itemgetter

from rapidfuzz.fuzz import ratio

from lorelint.changes.matcher import Key, Likeness, Matcher, OrderedMatcher, match

WHOLE = Key(lambda text: text)
INITIAL = Key(itemgetter(0))


def test_a_surer_key_pairs_all_that_it_can_before_the_next_is_tried():
    matches = match(["ab", "ac", "x"], ["ac", "ad", "y"], [WHOLE, INITIAL])
    assert matches == ([("ac", "ac"), ("ab", "ad")], ["x"], ["y"])


def test_items_that_a_key_cannot_tell_apart_are_paired_in_order_and_once():
    assert match(["a1", "a2", "a3"], ["a8", "a9"], [INITIAL]) == ([("a1", "a8"), ("a2", "a9")], ["a3"], [])


def test_a_value_of_none_pairs_nothing():
    assert match(["a"], ["a"], [Key(lambda text: None)]) == ([], ["a"], ["a"])


def test_a_key_may_filter_rank_and_limit_its_candidates():
    def is_even(old, new):
        return new % 2 == 0

    assert match([0], [1, 2, 4], [Key(accepts=is_even)]).pairs == [(0, 2)]
    assert match([0], [1, 2, 4, 5], [Key(accepts=is_even, score=lambda old, new: new)]).pairs == [(0, 4)]
    assert match([0], [1, 2], [Key(accepts=is_even, max_tries=1)]).pairs == []


def test_likeness_chooses_the_most_similar_text_above_its_minimum():
    key = Key(likeness=Likeness(str, ratio, minimum=60))
    matches = match(["the red door", "zzz"], ["the blue door", "the red doors"], [key])
    assert matches.pairs == [("the red door", "the red doors")]


def test_an_item_that_one_key_takes_is_gone_for_the_others():
    matcher = Matcher(["ab", "cd"])
    assert matcher.find("ax", INITIAL) == "ab"
    assert matcher.take("ab", WHOLE) == "ab"
    assert matcher.take("ax", INITIAL) is None
    assert matcher.unpaired() == ["cd"]


def test_an_ordered_matcher_never_goes_back():
    matcher = OrderedMatcher(["a", "b", "c"], lambda text: [text])
    assert matcher.take("b") == "b"
    assert matcher.take("a") is None
    assert matcher.count("a") == 1
    assert matcher.upcoming() == "c"
