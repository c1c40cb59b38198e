"""The gate's shortcut and the cache equal the plain way, on collections with ids and links."""

import time
from random import Random

import pytest

import lorelint
from gates import apply, in_memory
from lorelint.engine.checking import cache
from lorelint.engine.gating.judging import judge
from worlds import rules

SETTINGS = """
[[collections]]
name = "decisions"
files = "decisions/*.md"
id = "id"
unique = ["title"]
links = true
[collections.references]
replaces = { to = "decisions", back = "replaced" }
needs = { to = "decisions", split = "," }
item = "items"
page = "pages"
file = "pages/{}.md"

[[collections]]
name = "items"
files = "items/*.yaml"
records = "[]"
id = "id"
references = { decision = "decisions" }

[[collections]]
name = "pages"
files = "pages/**/*.md"
front_matter = "optional"
links = true
"""
START = {"lorelint.toml": SETTINGS, "pages/home.md": "Home."}
STEMS = ("ash", "elm", "oak", "é")
NAMES = (*STEMS, "Ash", "1", '"1"', "01")
FIELDS = ("title", "replaces", "replaced", "needs", "item", "page", "file")
BODIES = (
    "# {}",
    "[a](../pages/{}.md)",
    "[a](../decisions/{}.md#{})",
    "[[{}]]",
    "[[{}#{}]]",
    "[a](../pages/sub)",
)
RULES = {"broken-link", "dangling-reference", "duplicate-value", "one-sided-reference"}


def edit(random, files):
    """Some files with one of them written or deleted."""

    def filled(text):
        return text.format(*random.choices(NAMES, k=text.count("{}")))

    stem, body = random.choice(STEMS), filled(random.choice(BODIES))
    fields = "".join(filled(f"{name}: {{}}\n") for name in ("id", *random.sample(FIELDS, 2)))
    damage = "[\n" * (random.random() < 0.1)
    path, text = random.choice(
        (
            *[(f"decisions/{stem}.md", f"---\n{fields}{damage}---\n{body}")] * 3,
            (f"items/{stem}.yaml", filled("- id: {}\n  decision: {}\n" * 2) + damage),
            (f"pages/{random.choice(('', 'sub/'))}{stem}.md", body),
        )
    )
    if path in files and random.random() < 0.4:
        return {name: files[name] for name in files if name != path}
    return files | {path: text}


def differing(before, after):
    return {path: after.get(path) for path in before | after if before.get(path) != after.get(path)}


@pytest.mark.slow
def test_the_gate_finds_what_checking_both_states_whole_does():
    random, before, seen, shortened = Random(0), START, set(), 0
    for step in range(150):
        after = edit(random, edit(random, before))
        short, whole = (
            judge(in_memory(before, after, known)) for known in (set(differing(before, after)), None)
        )
        # Unchanged settings are not checked again by the shortcut.
        assert short.findings == tuple(each for each in whole.findings if each.path != "lorelint.toml"), step
        seen.update(rules(short.findings))
        before, shortened = after, shortened + (short.files < whole.files)
    assert seen >= RULES
    assert shortened > 20


@pytest.mark.slow
def test_the_cache_gives_what_a_fresh_check_does(world, monkeypatch):
    monkeypatch.setattr(cache, "_FINE_TICK_NS", 11_000_000)
    random, before, seen = Random(0), START, set()
    apply(world, START)
    for step in range(60):
        after = edit(random, before)
        apply(world, differing(before, after))
        time.sleep(0.012)
        before, plain = after, lorelint.check(world.root)
        assert lorelint.check(world.root, cache=True) == plain, step
        seen.update(rules(plain.findings))
    assert seen >= RULES
