"""What is indented below an admonition is prose, so its comments are not published."""


def test_a_comment_in_an_admonition_is_not_published(world, tmp_path):
    world.write("lorelint.toml", '[[collections]]\nfiles = "notes/*.md"\nfront_matter = "optional"\n')
    world.write("notes/a.md", "!!! note\n\n    Marmalade <!-- butler --> and %% heiress %% toast.\n")
    world.run("site", "--out", str(tmp_path / "atlas"), code=0)
    published = b"".join(path.read_bytes() for path in (tmp_path / "atlas").rglob("*") if path.is_file())
    assert b"Marmalade" in published
    assert b"butler" not in published
    assert b"heiress" not in published
