"""Files share the values of their equal lines, so a caller who edits a result must not hold those."""

import lorelint
from worlds import ADA, MEMORY, memory


def test_editing_what_show_gives_changes_no_later_verdict(world):
    world.write(MEMORY, memory(witnesses="[nobody-shown]"))
    before = lorelint.check(world.root).findings
    [moment] = [each for each in lorelint.show(world.root, ADA).memories if each.path == MEMORY]
    moment.fields["witnesses"].clear()
    assert lorelint.check(world.root).findings == before != ()


def test_editing_what_diff_gives_changes_no_later_verdict(world):
    world.write("lorelint.toml", '[[collections]]\nfiles = "quests/*.md"\nreferences = { who = "npc" }\n')
    world.write("quests/a.md", f"---\ntitle: A\nwho: [{ADA}]\n---\n")
    world.commit()
    world.write("quests/a.md", "---\ntitle: A\nwho: [nobody-told]\n---\n")
    before = lorelint.check(world.root).findings
    [edit] = lorelint.diff(world.root).records[0].fields
    edit.after.clear()
    assert lorelint.check(world.root).findings == before != ()
