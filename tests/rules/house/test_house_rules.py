"""House rules, as a project writes them and as a writer meets them."""

import json
import re
import unicodedata

import pytest

import lorelint
from lorelint.actions.fix import fix
from lorelint.documents.phrases import occurrences
from lorelint.model import LoreError
from lorelint.sources import installation
from worlds import ADA, BRAM, CHECKOUT, MEMORY, NPCS, SOUL, Scratch, memory, rules

ITEMS = '[[collections]]\nname = "items"\nfiles = "items/*.json"\nrecords = "[]"\nid = "key"\n'


def declare(repo, after="", **keys):
    keys = {"name": "ours", "on": "memory", "message": "Not here."} | keys
    lines = "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items() if value is not None)
    repo.write("lorelint.toml", f"[[house_rules]]\n{lines}{after}")


def stock(repo, path="items/a.json", **prices):
    repo.write(path, json.dumps([{"key": key, "price": price} for key, price in prices.items()], indent=1))


@pytest.fixture
def repo(tmp_path):
    return Scratch(tmp_path)


@pytest.mark.parametrize(
    ("phrase", "text", "found"),
    [
        ("ark", "Dark arks, an ARK; ark2 _ark_", ["ARK", "ark"]),
        ("smart phone", "a smart\n> *phone*, smart\n\nphone", ["smart\n> *phone"]),
        ("don't", "I DON’T", ["DON’T"]),
        ("don’t", "I don't", ["don't"]),
        ("straße", "ß STRASSE", ["STRASSE"]),
        ("café", "cafe cafe\u0301 CAFÉ", ["cafe\u0301", "CAFÉ"]),
        ("cafe", "café", []),
        ("мир", "Мирный МИР", ["МИР"]),
        ("istanbul", "İstanbul", ["İstanbul"]),
        ("手机", "他的手\n机坏了", ["手\n机"]),
        ("かき", "かぎ", []),
        ("wifi", "wi\u00adfi", ["wi\u00adfi"]),
        ("wi-fi", "wi-\nfi", ["wi-\nfi"]),
        ("c++", "C++ and c", ["C++"]),
        ("a a", "ba a a", ["a a"]),
    ],
)
def test_whole_words_however_they_are_typed(phrase, text, found):
    assert [text[start:end] for start, end in occurrences(text, (phrase,))] == found


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_words_count_once_and_only_in_the_body(world, saved):
    declare(world, forbid_words=["player", "Player", "player two"], hint="Say stranger.")
    world.write(MEMORY, saved(memory("I saw it. <!-- player\n--> My Player two left.")))
    [found] = world.check()
    assert (found.line, found.column, found.offending, found.hint) == (13, 8, "Player two", "Say stranger.")


def test_a_soul_s_words_are_its_texts(world):
    declare(world, on="soul", forbid_words=["temperament", "gloomy"])
    world.edit(SOUL, "warm", "gloomy")
    assert [found.offending for found in world.check()] == ["gloomy"]


@pytest.mark.parametrize(
    ("keys", "line", "said"),
    [
        ({"name": "body-length", "require": "true"}, 2, "lorelint has a rule named"),
        ({"name": "../x", "require": "true"}, 2, "words with `-`"),
        ({"on": "memroy", "require": "true"}, 3, "Did you mean `memory`"),
        ({"forbid_word": ["a"]}, 5, "Did you mean `forbid_words`"),
        ({"forbid_words": []}, 1, "checks nothing"),
        ({"message": None, "require": "true"}, 1, "needs `message`"),
        ({"on": "items", "forbid_words": ["a"]}, 5, "has none"),
        ({"forbid_words": ["a"], "require": "true"}, 6, "two rules"),
        ({"require": "slef.weight > 0"}, 5, "Did you mean `self`"),
        ({"require": "weight > 0"}, 5, "`self.weight`"),
        ({"require": "self.a and self.b"}, 5, "`&&` for and"),
        ({"require": "self.a >"}, 5, "ends too soon"),
        ({"require": "size(body)"}, 5, "true or false"),
        ({"require": "body > 1"}, 5, "`>` cannot be used on text and a number"),
        ({"require": "(" * 300 + "true" + ")" * 300}, 5, "too deeply"),
        ({"require": "find('item', 1) != null"}, 5, "Did you mean `items`"),
        ({"require": "true", "after": '[rules]\nuors = "off"\n'}, 7, "Did you mean `ours`"),
    ],
)
def test_a_bad_rule_is_refused_at_its_line(world, keys, line, said):
    declare(world, **keys | {"after": keys.get("after", "") + ITEMS})
    with pytest.raises(LoreError, match=f"lorelint.toml:{line}: .*{re.escape(said)}"):
        world.check()


@pytest.mark.parametrize(
    "truth",
    [
        "self.weight < 1 && self.weight > 0 && size(body) > 1.5 && size(path) != 0.5",
        "self.weight * 2 == 1.2 && 1 - self.weight < 0.5 && owner.age / 2.0 > 1 && 7 / 2 == 3",
        "owner.age in [1.5, double(owner.age)] && 'a' + 'b' == 'ab' && [1].map(x, x + 1) == [2]",
        f"path == '{MEMORY}' && body.startsWith('I watched') && self.fade_date == null",
        f"owner == find('npc', '{ADA}') && find('npc', 'nobody') == null && find('npc', null) == null",
        "self['x-big'] > 1 && ['old'].all(old, old == 'old')",
    ],
)
def test_what_an_expression_sees(world, truth):
    world.write(MEMORY, memory(**{"x-big": "9" * 30}))
    declare(world, require=truth)
    assert world.check() == ()
    declare(world, require=f"!({truth})")
    assert [found.message for found in world.check()] == ["Not here."]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("expression", "said"),
    [
        ("self.colour == 1", "there is no field `colour`"),
        ("self.subject > 1", "`>` cannot be used on text and a number"),
        ("find('npc', self.subject).alive", "something that has no fields"),
        ("find(self.subject, 1) == null", "cannot look in `player`"),
        ("self.weight", "neither true nor false"),
        ("body.matches('(')", "invalid regular expression"),
        ("body.split('').all(a, body.split('').all(b, body.split('').all(c, true)))", "more work"),
        ("[body]" + ".map(a, a + a + a + a)" * 15 + "[0].lowerAscii() == ''", "more work"),
        ("[1]" + ".map(a, [a, a, a, a, a, a, a, a])" * 14 + ".all(a, a == a)", "more work"),
    ],
)
def test_a_failure_is_a_finding_in_a_writer_s_words(world, expression, said):
    declare(world, require=expression)
    [found] = world.check()
    assert said in found.message


def test_a_schema_error_is_not_reported_twice_and_its_repair_passes(world):
    declare(world, require="self.weight > 0.7")
    world.write(MEMORY, memory(weight='"0.6"'))
    assert rules(world.check()) == ["invalid-field"]
    world.commit()
    world.write(MEMORY, memory())
    assert (rules(world.check()), world.staged()) == (["ours"], ())
    declare(world, require="self.weight > 0.7", after='[rules]\ninvalid-field = "off"\n')
    world.write(MEMORY, memory(weight="heavy"))
    assert rules(world.check()) == ["ours"]


def test_mending_one_record_does_not_excuse_another(repo):
    declare(repo, ITEMS, on="items", require="self.price > 0", field="price")
    stock(repo, egg=0, hen=1)
    assert [(found.line, found.message) for found in repo.check()] == [(4, 'item "egg": Not here.')]
    repo.commit()
    stock(repo, egg=1, hen=0)
    assert [found.line for found in repo.staged()] == [8]


def test_its_name_works_like_any_other(world):
    declare(world, forbid_words=["cellar"], message="No \x1b[2J cellars.")
    assert "\x1b" not in world.run("check", code=1).stdout + world.run("rules").stdout
    assert "`cellar`" in world.run("rules", "ours").stdout
    assert "Did you mean `ours`" in world.run("rules", "uors", code=2).stderr
    log = json.loads(world.run("check", "--format", "sarif", code=1).stdout)
    assert "cellars" in log["runs"][0]["tool"]["driver"]["rules"][0]["shortDescription"]["text"]
    assert rules(fix(world.root, only=["ours"]).report.findings) == ["ours"]
    declare(world, '[rules]\nours = "warning"\n', forbid_words=["cellar"])
    assert [found.severity for found in world.check()] == ["warning"]
    world.edit(MEMORY, "weight:", "# lorelint: ignore[ours]\nweight:")
    assert world.check() == ()


def test_the_site_gives_it_a_page_of_plain_text(world):
    declare(world, forbid_words=["cellar"], message="No <script>x</script> or [a](javascript:b), it's so.")
    world.run("site", "--out", "site")
    [page] = (world.root / "site").rglob("ours.html")
    for text in (page.read_text("utf-8"), page.with_name("index.html").read_text("utf-8")):
        assert "&lt;script&gt;x" in text
        assert "<script>x" not in text
        assert 'href="javascript:b' not in text


def test_the_editor_shows_it(world, running):
    declare(world, require="!body.contains('wifi')")
    running.switch_to(world.root)
    running.type(MEMORY, memory("I watched the wifi. My cellar stayed dry."))
    running.until(lambda: "ours" in str(running.shown()))
    assert "ours" in str(running.shown())


def test_without_the_extra_nothing_passes(world, monkeypatch):
    declare(world, on="soul", require="self.age >= old.age")
    world.commit()
    monkeypatch.setitem(installation._EXTRAS, "rules", ("not_installed",))
    with pytest.raises(LoreError, match=r"\[rules\].*additional_dependencies"):
        world.check()
    declare(world, forbid_words=["wifi"])
    assert world.check() == ()
    with pytest.raises(LoreError, match="`rules` extra"):
        world.staged()


def test_parallel_jobs_each_have_their_own_evaluator(world):
    declare(world, on="soul", require=f"find('npc', '{BRAM}').name == self.name")
    alone = world.run("check", "--no-cache", "--jobs", "1", code=1).stdout
    assert world.run("check", "--no-cache", "--jobs", "2", code=1).stdout == alone
    assert f"{NPCS}/{BRAM}" not in alone


def test_history_follows_a_record_and_an_amendment_excuses_one_change(repo):
    declare(repo, ITEMS, on="items", require="self.price > old.price")
    stock(repo, egg=5, hen=9)
    repo.commit()
    stock(repo, fox=1, hen=9, egg=6)
    assert repo.staged() == ()
    stock(repo, hen=9)
    stock(repo, "items/b.json", egg=4)
    assert [(found.rule, found.path) for found in repo.staged()] == [("ours", "items/b.json")]
    repo.run("amend", "items/b.json", "--reason", "A glut.")
    assert [found.severity for found in repo.staged()] == ["note"]
    stock(repo, "items/b.json", egg=3)
    assert [found.severity for found in repo.staged()] == ["error"]


def test_history_ignores_how_a_file_is_saved_and_follows_a_rename(world):
    declare(world, on="soul", require="self.age > old.age")
    world.edit(SOUL, "alive:", "x-home: café\nalive:")
    world.commit()
    world.write(SOUL, unicodedata.normalize("NFD", world.read(SOUL)).replace("\n", "\r\n"))
    assert world.staged() == ()
    declare(world, on="soul", require="self.age >= old.age")
    world.commit()
    world.run("rename", ADA, "ada-moss")
    assert "ours" not in rules(world.staged())
    moved = SOUL.replace(ADA, "ada-moss")
    world.write(moved, re.sub(r"\bage: \d+", "age: 3", world.read(moved)))
    assert [found.path for found in world.staged() if found.rule == "ours"] == [moved]


@pytest.mark.parametrize(
    ("old", "new", "is_loosened"),
    [
        ("Not here.", "Never.", False),
        ('"ours"', '"theirs"', True),
        (">=", "!=", True),
        ('on = "items"', 'on = "ledger"', True),
        ("message", 'severity = "warning"\nmessage', True),
        ("[[collections]]", '[rules]\nours = "off"\n[[collections]]', True),
        ("[[house_rules]]", 'exclude = ["a.json"]\n[[house_rules]]', True),
        ('id = "key"', 'id = "price"', True),
    ],
)
def test_weakening_a_rule_about_history_is_refused(repo, old, new, is_loosened):
    declare(repo, ITEMS, on="items", require="self.price >= old.price")
    stock(repo, egg=5)
    stock(repo, "items/b.json", hen=6)
    repo.commit()
    repo.edit("lorelint.toml", old, new)
    assert rules(repo.staged()) == ["gate-loosened"] * is_loosened


@pytest.mark.slow
def test_the_manual_s_examples_work(world):
    page = (CHECKOUT / "docs/house-rules.md").read_text(encoding="utf-8")
    world.write("lorelint.toml", re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    world.remember(BRAM, "0002-04-01", "supper", "I had wifi. It was warm.", subject=ADA, type="rumor")
    world.write(SOUL, re.sub(r"\nage: \d+", "\nage: 9", world.read(SOUL)))
    assert {"no-modern-words", "no-gossip-about-children"} <= set(rules(lorelint.check(world.root).findings))
    for expression in re.findall(r"\| `(.*)` \|\n", page.partition("| To say")[2]):
        declare(world, require=expression)
        world.check()
