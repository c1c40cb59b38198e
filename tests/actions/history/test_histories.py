"""Random histories in a real repository: every honest one passes, and one destructive edit never does."""

import re
import shutil
import tempfile

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from gates import AMENDMENTS, LEDGER, amendment, apply, errors, lesson, objections
from lorelint import check_change, fix
from worlds import ADA, BRAM, CORA, MEMORY, NPCS, Scratch

pytestmark = pytest.mark.slow

npcs, picks = st.sampled_from((ADA, BRAM, CORA)), st.integers(0, 99)

# What is edited, how, and the rule that must object. No pattern means that the file is deleted.
DESTRUCTION = (
    ("memory", None, None, "memory-deleted"),
    ("memory", r"\.(\s*)\Z", r", or not.\1", "memory-rewritten"),
    ("memory", r"positive", "negative", "memory-rewritten"),
    ("memory", r"weight: [\d.]+", "weight: 0.01", "memory-rewritten"),
    ("memory", r"source:", "sauce:", "memory-rewritten"),
    ("memory", r"---", "", "memory-rewritten"),
    ("soul", None, None, "soul-deleted"),
    ("soul", r"barge", "raft", "core-changed"),
    ("soul", r"seed: 0.5", "seed: 0.4", "core-changed"),
    ("soul", r"alive:", "generated: true\nalive:", "core-changed"),
    ("ledger", None, None, "ledger-rewritten"),
    ("ledger", r".*Lesson 0\..*\n", "", "ledger-rewritten"),
    ("ledger", r"Lesson 0\.", "Lesson none.", "ledger-rewritten"),
)


class History(RuleBasedStateMachine):
    """Works on `topic`, and now and then publishes it as `main`.

    `published` is the present path of each memory that main has, and `amended` those that the
    unpublished work has an amendment for.
    """

    def __init__(self):
        super().__init__()
        self.world = Scratch(tempfile.mkdtemp()).populate()
        self.world.write(LEDGER, lesson(0))
        self.world.commit()
        self.world.git("switch", "-qc", "topic")
        self.published, self.drafts, self.amended = [MEMORY], [], set()
        self.count, self.year = 0, 2

    def teardown(self):
        # Windows removes no read-only file, which git's objects are.
        shutil.rmtree(self.world.root, ignore_errors=True)

    def number(self):
        self.count += 1
        return self.count

    def substitute(self, path, pattern, replacement):
        self.world.write(path, re.sub(pattern, replacement, self.world.read(path), count=1))

    def pick(self, index, paths=None):
        paths = paths or self.published + self.drafts
        return paths[index % len(paths)]

    def record(self, line):
        log = self.world.files().get(AMENDMENTS, b"").decode()
        self.world.write(AMENDMENTS, log + line)

    @initialize(npc=npcs, subject=npcs)
    def a_slight_memory(self, npc, subject):
        self.remember(npc, subject, "0.2", None)
        self.publish()

    @rule(npc=npcs, subject=npcs, weight=st.sampled_from(("0.1", "0.25", "0.8")), witness=st.none() | npcs)
    def remember(self, npc, subject, weight, witness):
        fields = {"subject": subject, "weight": weight, "witnesses": witness and f"[{witness}]"}
        path = self.world.remember(npc, f"{self.year:04}-05-01", f"day-{self.number()}", **fields)
        fix(self.world.root)
        if witness is None:
            self.drafts.append(path)

    @rule()
    def a_year_passes(self):
        self.year += 1
        for npc in (ADA, BRAM, CORA):
            self.substitute(f"{NPCS}/{npc}/soul.md", r"\d{4}-05-01", f"{self.year:04}-05-01")
        fix(self.world.root)

    @precondition(lambda self: self.drafts)
    @rule(index=picks)
    def rewrite_a_draft(self, index):
        self.substitute(self.pick(index, self.drafts), "I was", "I really was")

    @rule(index=picks, style=st.sampled_from(((r"\. ", ".\n"), ("\ntype", "\n# Checked.\ntype"), ('"', '"'))))
    def restyle(self, index, style):
        self.substitute(path := self.pick(index), *style)
        text = self.world.read(path)
        self.world.write(path, text.replace("\r", "") if "\r" in text else text.replace("\n", "\r\n"))

    @rule(index=picks)
    def annotate(self, index):
        self.substitute(self.pick(index), "\ndate:", f"\nx-note-{self.number()}: seen\ndate:")

    @rule(npc=npcs)
    def live(self, npc):
        self.substitute(f"{NPCS}/{npc}/soul.md", r"current_state: .*", f"current_state: Day {self.number()}.")

    @rule(is_first=st.booleans())
    def learn(self, is_first):
        lines = [self.world.read(LEDGER), lesson(self.number())]
        self.world.write(LEDGER, "".join(reversed(lines) if is_first else lines))

    @rule(index=picks)
    def amend(self, index):
        path = self.pick(index, self.published)
        self.substitute(path, r"\nI ", "\nI surely ")
        self.record(amendment(path, reason=f"Correction {self.number()}"))
        self.amended.add(path)

    @precondition(lambda self: set(self.published) - self.amended - {MEMORY})
    @rule(index=picks)
    def rename(self, index):
        old = self.pick(index, sorted(set(self.published) - self.amended - {MEMORY}))
        new = old.replace(".md", f"-{self.number()}.md")
        apply(self.world, {new: self.world.read(old), old: None})
        self.record(amendment(old, to=new))
        self.published[self.published.index(old)] = new

    @rule()
    def commit(self):
        self.world.commit()

    @rule()
    def publish(self):
        self.world.commit()
        # As CI judges a pull request.
        assert errors(check_change(self.world.root, base="main", head="topic").findings) == []
        self.world.git("branch", "-f", "main")
        self.published, self.drafts, self.amended = self.published + self.drafts, [], set()

    @rule(edits=st.lists(st.sampled_from(DESTRUCTION), min_size=2, max_size=2), index=picks, npc=npcs)
    def destroy(self, edits, index, npc):
        guarded = sorted(set(self.published) - self.amended)
        paths = {"soul": f"{NPCS}/{npc}/soul.md", "ledger": LEDGER}
        paths |= {"memory": self.pick(index, guarded)} if guarded else {}
        for kind, pattern, replacement, expected in edits:
            if path := paths.get(kind):
                text = self.world.read(path)
                apply(self.world, {path: pattern and re.sub(pattern, replacement, text, count=1)})
                assert objections(self.world.staged()) == [expected]
                self.world.write(path, text)

    @invariant()
    def the_honest_work_passes(self):
        found = self.world.staged()
        assert errors(found) == objections(found) == []


TestHistory = History.TestCase
TestHistory.settings = settings(max_examples=8, stateful_step_count=20, phases=[Phase.generate])
