"""`field_links`, `loose_links`, and what a site's own markup does to links."""

import pytest

import lorelint
from worlds import Scratch, rules

SETTINGS = '[[collections]]\nname = "n"\nfiles = "**/*.md"\nfront_matter = "optional"\nlinks = true\n'


def project(root, options, text):
    repo = Scratch(root)
    repo.write("lorelint.toml", SETTINGS + options)
    repo.write("places/Mire.md", "---\nid: the-bog\n---\n## Ford {/* #wade */}\n")
    repo.write("log/one.md", text)
    return repo


@pytest.mark.parametrize(("link", "strictly", "loosely"), [
    ("[a](Mire.md)", 1, 0), ("[a](../../x/../Mire.md)", 0, 0), ("[a](@site/places/Mire.md)", 1, 0),
    ("[a](../fen/)", 1, 0), ("[a](fen.html#x)", 1, 0), ("[a](v1.2-notes)", 1, 0), ("[[the-bog]]", 1, 0),
    ("[a](Fen.md)", 1, 1), ("[a](old/Mire.md)", 1, 1), ("![](@/fen.png)", 1, 1), ("[[the-fen]]", 1, 1),
    ("[a](../places/Mire.md#wade)", 0, 0), ("[a](../places/Mire.md#swim)", 1, 1),
    ("{{< highlight toml >}}\n[[menu]]\n{{< /highlight >}}\n[[Fen]]", 1, 1),
    ("{% highlight r %}\nx[[1]]\n{% endhighlight %}", 0, 0), ("{{< highlight toml >}}\n[[Fen]]", 1, 1),
])  # fmt: skip
def test_what_is_broken(tmp_path, link, strictly, loosely):
    for option, count in (("", strictly), ("loose_links = true", loosely)):
        assert rules(project(tmp_path, f'id = "id"\n{option}', link).check()) == ["broken-link"] * count


def test_a_link_in_a_field_is_reported_once_and_never_rewritten(tmp_path):
    text = '---\nnear:\n  - "[[mire#Ford]]"\n  - "[[Mire#Fjord]]"\nwas: "[[old/Mire]]"\nby: "[[No]]"\n---\n'
    repo = project(tmp_path, 'field_links = true\nreferences = { by = "n" }', text)
    assert [each.line for each in repo.check()] == [4, 5, 6]
    lorelint.fix(repo.root)
    assert repo.read("log/one.md") == text


@pytest.mark.parametrize("text", ['---\nid: one\nat: "[[\\x4dire]]"\n---\n', "[a](Mire.md)", "[[the-bog]]"])
def test_the_gate_sees_a_target_go(tmp_path, text):
    repo = project(tmp_path, 'id = "id"\nfield_links = true\nloose_links = true', text)
    assert not repo.check()
    repo.commit()
    (repo.root / "places/Mire.md").unlink()
    assert rules(repo.staged()) == ["broken-link"]


@pytest.mark.parametrize("option", ["field_links", "loose_links"])
def test_an_option_without_links_is_refused(tmp_path, option):
    repo = project(tmp_path, "", "")
    repo.write("lorelint.toml", SETTINGS.replace("links", option))
    with pytest.raises(lorelint.LoreError, match="without `links = true`"):
        lorelint.check(repo.root)
