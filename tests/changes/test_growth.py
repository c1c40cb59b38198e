"""What a text that may only grow may gain, and what it may not lose."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorelint.changes.growth import lost_passages, only_grew

NUMBERS = "0.5 .5 5.5 5,5 5,000 -5 −5 +5 ±5 ~5 <5 5% 5° 5+ $5 €5 5€ 5-10 3–5 1/5 5:30 5e-3 5² 2^5 5'000"


@pytest.mark.parametrize("number", [*NUMBERS.split(), "5 000", "5\N{NO-BREAK SPACE}200", "0.**5**"])
def test_a_number_is_kept_whole(number):
    assert not only_grew("Give 5 drops.\n", f"Give {number} drops.\n")
    assert not only_grew(f"Give {number} drops.\n", "Give 5 drops.\n")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Stop if a == b.", "Stop if a != b."),
        ("Stop if a = b.", "Stop if a != b."),
        ("Stop if a < b.", "Stop if a <= b."),
        ("Stop if a<b now.", "Stop if a>b now."),
        ("Ann -> Bo", "Ann <- Bo"),
        ("It is 5 - 3.", "It is 5 + 3."),
        ("It is a * b.", "It is a / b."),
        ("We use C++.", "We use C."),
        ("We use v1.2 now.", "We use v1.9.2 now."),
        ("Pass --force to it.", "Pass force to it."),
        ("It cost ($5) and then ($10).", "It cost ($0.5) and then ($10)."),
        ("Run `rm -r ./build/`", "Run `rm -r / build`"),
        ("Run `rm build`", "Run `rm -r build`"),
        ("Check `ready`.", "Check `!ready`."),
        ("```\n####\n#.@#\n```", "```\n####\n#@.#\n```"),
        ("```\n#  #\n```", "```\n# #\n```"),
        ("```\nif a:\n    b()\n```", "```\nif a:\nb()\n```"),
        ("```\nf({\n})\n```", "```\nf({\n```"),
        ("Map:\n\n    ....\n    .::.\n", "Map:\n\n    ....\n"),
        ("- Map:\n  ~~~\n  ..\n  ::\n  ~~~\n", "- Map:\n  ~~~\n  ..\n  ~~~\n"),
        ("[plan](plan.md)", "[plan](old/plan.md)"),
        ("![map](a.png)", "![map](../a.png)"),
        ("[plan][p]\n\n[p]: plan.md", "[plan][p]\n\n[p]: old/plan.md"),
        ("[p]: plan.md", "[p]: ../plan.md"),
        ('[plan](plan.md "the first")', "[plan](plan.md)"),
        ("[[Plan]]", "[[Plan B]]"),
        ('<a href="a.md">a</a>', '<a href="../a.md">a</a>'),
        ("See https://a.org/x.", "See https://b.a.org/x."),
        ("Ask ann@mill.org.", "Ask ann@mill.org.uk."),
        ("Ask ann@mill.org.", "Ask jo.ann@mill.org."),
        ("Ask ann@mill.org.", "Ask ann+jo@mill.org."),
        ("Ask ann@mill.org.", "Ask ann@old-mill.org."),
        ("Ask <ann@mill.org>.", "Ask <jo_ann@mill.org>."),
        ("| a |\n|---|\n| b | 5 |\n", "| a |\n|---|\n| b | 0.5 |\n"),
        ("It was in\n90. Then we left.", "It was in\n91. Then we left."),
        ("气温５度", "气温５０度"),
        ("气温5度", "气温-5度"),
        ("It was 5 today.", "It was − 5 today."),
        ("It was 5 today.", "It was−5 today."),
        ("It was 5 today.", "It was \N{NON-BREAKING HYPHEN}5 today."),
        ("It was 5 today.", "It was \N{FULLWIDTH HYPHEN-MINUS}5 today."),
        ("It was **5** today.", "It was −\n**5** today."),
        ("It was 5 today.", "It was < 5 today."),
        ("Balance: $5", "Balance: - $5"),
        ("x = 5", "x = - 5"),
        ("It is a - b.", "It is a + b."),
        ("It is price-tax.", "It is price*tax."),
        ("It is `a` - **b**.", "It is `a` / **b**."),
        ("It is (a) – (b).", "It is (a) × (b)."),
        ("Run `a b`.", "Run `a  b`."),
    ],
)
def test_signs_code_and_targets_are_kept(old, new):
    assert not only_grew(old, new)
    assert list(lost_passages(old, new))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("- [ ] Feed 5 hens", "- [x] Feed 5 hens"),
        ("- [/] Feed 5 hens", "- [x] Feed 5 hens"),
        ("1. Oak\n2. Pine", "1. Ash\n2. Oak\n3. Pine"),
        ("* Oak\n* Pine", "- Oak\n- Elm\n- Pine"),
        ("We paid $5 for `a b`,\nor 5 000 eggs.", "We paid\n$5 for `a\nb`, or 5\n000 eggs. Good."),
        ("> We paid 5 and\n> left.", "> We paid 5\n> and left at 6."),
        ("We paid *$5* or 10%.", "We paid $**5** or __10%__."),
        ("We paid 5.", "We paid 5, then 6. 7 is next."),
        ("We paid 5", "We paid 5\n100 eggs came"),
        ("It's 3-4 days - or so", "It’s 3–4 days — or so!"),
        ("Run git status -s now.", "Run `git status -s` now."),
        ("See Plan.", "See [[Plan]]."),
        ("See [[Plan]].", "See [[Plan|the plan]]."),
        ("See https://a.org/x_y.", "See [this](https://a.org/x_y)."),
        ("See <https://a.org/x>.", "See https://a.org/x, too."),
        ("Ask ann@mill.org", "Ask ann@mill.org. She knows."),
        ("Ask ann@mill.org", "Ask jo@mill.org, or...ann@mill.org--she knows."),
        ("Ask ann@mill.org.", "Ask _ann@mill.org_ today."),
        ("Ask ann@mill.org.", "Ask <ann@mill.org>."),
        ("Ask ann@mill.org.", "Ask `ann@mill.org`."),
        ("Ask ann@mill.org.", "Ask [Ann](mailto:ann@mill.org)."),
        ("问ann@mill.org", "请问问ann@mill.org吧"),
        ("Salt & 2 \\* 3", "Salt &amp; 2 * 3"),
        ("```\na()\nc()\n```", "~~~py\na()\n\nb()\nc()\n~~~"),
        ("- ```\n  a()\n  ```", "1. ```\n   a()\n   ```"),
        ("|a|b|\n|-|-|\n|1|2|", "| a | b |\n|:--|--:|\n| 0 | 9 |\n| 1 | 2 |"),
        ("# Oak\n\n---\n\nPine", "## Oak\n\n***\n\nPine"),
        ("<td></td><br>", "<td>5</td><br/>"),
        ("5 eggs came.", "Tuesday - 5 eggs came."),
        ("Eggs 5", "Eggs — 5"),
        ("Eggs:\n\n5 came", "Eggs:\n\n- 5 came"),
        ("See level 5.", "See level-5."),
        ("Bring 5 eggs.", "Bring bread + 5 eggs."),
        ("It is 5 now.", "It is 3 -> 5 now."),
        ("It is 8 - 5.", "It is 8 − 5."),
        ("It was − 5.", "It was −5, and cold."),
        ("Oak - a tree", "Oak: a tree + a shrub"),
        ("It is a - b.", "It is a + b, and was a - b."),
        ("It is a - b.", "It is a + c - b."),
        ("> Run `a b`", "> Run `a\n>   b` now"),
        ("We sold it.", "We ~~kept~~ sold %%why?%% it<span hidden>note</span>."),
        ("We sold it.", 'We <img hidden><span aria-hidden="true">sold</span> it.'),
        ("We ~~kept~~ sold it.", "We ~~kept and used~~ sold it."),
        ("We sold it.", "Type `%%`. We sold it. Type `%%`."),
    ],
)
def test_layout_may_change_and_text_be_added(old, new):
    assert only_grew(old, new)
    assert not list(lost_passages(old, new))


@pytest.mark.parametrize(
    "wrapped",
    [
        "%%not sold%%",
        "\n%%\n\nnot sold\n",
        "~~not sold~~",
        "<del>not sold</del>",
        "<!-- not sold -->",
        "<span hidden>not sold</span>",
        "<span hidden><span>Oh</span> not sold</span>",
        '<SPAN style="display: none">not sold</span>',
        "\n\n<div\n  hidden>\n\nnot sold\n\n</div>\n",
    ],
)
def test_published_words_may_not_be_hidden_or_struck_out(wrapped):
    old = "It was not sold today."
    new = old.replace("not sold", wrapped)
    assert not only_grew(old, new)
    [passage] = lost_passages(old, new)
    assert passage.text.startswith("not sold")


@pytest.mark.parametrize("mark", ["%%", "~~"])
def test_an_appended_line_may_not_close_a_mark_around_published_words(mark):
    old = f"It was {mark}not sold\n"
    assert not only_grew(old, f"{old}today{mark}\n")


def test_struck_words_may_not_be_asserted_again():
    assert not only_grew("We ~~kept~~ sold it.", "We kept sold it.")


def test_a_changed_line_of_code_is_one_passage():
    old = "Café:\n\n```\nif a == b and c == d:\n```\n"
    [(text, line, _, _, line_now)] = lost_passages(old, old.replace("==", "!="))
    assert (text, line, line_now) == ("if a == b and c == d:", 3, 3)


BLOCKS = [
    *("We paid **$5** for 3-4 é.", "# Day 2", "- a\n  - `b c`", "1. a\n2. [b](c.md)", "> a == b", "---"),
    *("```\n#.@\n\t{\n```", "| a |\n|---|\n| 1 |", "<p>1 &lt; 2</p>", "[[A|b]] ![](d.png)", "[e]: f.md"),
]


@pytest.mark.slow
@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(st.lists(st.tuples(st.sampled_from(BLOCKS), st.booleans()), max_size=8))
def test_blocks_may_be_added_anywhere(blocks):
    old = "\n\n".join(block for block, is_old in blocks if is_old)
    new = "\n\n".join(block for block, _ in blocks)
    assert not list(lost_passages(old, new))
