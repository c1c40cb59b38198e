"""Finds the commits that lost or rewrote something."""

from collections.abc import Iterator
from typing import NamedTuple

from lorelint.actions.arguments import checked
from lorelint.actions.history.commits import Screen, Step, steps
from lorelint.actions.history.gate import project_in
from lorelint.changes.comparison import Comparison
from lorelint.changes.restoring.gaps import Gap, Harm, Since, harms, reported_path
from lorelint.engine.checking.lint import Hit, findings
from lorelint.engine.checking.run import Progress
from lorelint.engine.gating.judging import history_findings
from lorelint.engine.project import Project, StrPath
from lorelint.model import Finding, LoreError, Severity, in_order
from lorelint.records.config import Config
from lorelint.records.world import World
from lorelint.rules.history import GUARDS
from lorelint.rules.ruleset import rules_of
from lorelint.sources.git.checkout import Checkout
from lorelint.sources.git.log import is_cut_off, log
from lorelint.sources.git.objects import Objects
from lorelint.sources.git.partial import Missing
from lorelint.sources.git.repository import Repository, repository
from lorelint.sources.git.revisions import current_heads, is_nothing, resolve

_BRING_BACK = "To bring it back, run `lorelint restore {}`."
_SHOW = "Only overwriting could bring it back. To see the old text, run `lorelint restore {}`."
_UNGUARDED = "No file here is append-only, so there is no loss to look for."
_GUARD = "Give a collection `append_only = true` in the settings."


class PastFinding(NamedTuple):
    """What history objects to in a commit, and whether that is still lost at the last one examined."""

    finding: Finding
    still_lost: bool

    @property
    def is_open(self) -> bool:
        return self.still_lost and self.finding.severity is not Severity.NOTE


class AuditedCommit(NamedTuple):
    commit: str
    date: str
    author: str
    subject: str
    findings: tuple[PastFinding, ...]


class Move(NamedTuple):
    """A commit that brought files from a place that today's settings do not name, to one that they do."""

    commit: str
    before: str
    after: str


class Audit(NamedTuple):
    """How many commits were examined, and those with findings, oldest first.

    `is_shallow` means that the clone lacks the commits before the oldest one examined. Nor does it see what
    happened to some files before their `moves`, or within the branches that its `merges` took in.
    """

    examined: int
    commits: tuple[AuditedCommit, ...]
    is_shallow: bool = False
    moves: tuple[Move, ...] = ()
    merges: int = 0

    def passed(self) -> bool:
        """Whether all that is still lost was amended."""
        return not any(each.is_open for commit in self.commits for each in commit.findings)


def _range(git: Repository, text: str | None) -> list[str]:
    """The last commit, and then what to leave out. Nothing, before the first commit."""
    if text is None:
        return current_heads(git)[:1]
    if "..." in text:
        raise LoreError(f"`{text}` has three dots.", field="revisions", hint="Write BASE..HEAD, with two.")
    base, dots, head = text.rpartition("..")
    last = resolve(git, head or ("HEAD" if dots else ""))
    is_bounded = dots and not is_nothing(base)
    return [last, *([f"^{resolve(git, base or 'HEAD')}"] if is_bounded else ())]


def _fetch_ahead(git: Repository, commits: list[str]) -> None:
    """In a partial clone, fetches at once the versions that will be compared, but no picture or sound."""
    if git.promisor:
        endings = (".md", ".markdown", ".jsonl", ".ndjson", ".json", ".yaml", ".yml", ".toml")
        touches = (each for commit in log(git, "--first-parent", *commits) for each in commit.touches)
        items = (item for path, *both in touches if path.lower().endswith(endings) for item in both)
        Missing(git, None, "").fetch_among({str(item.oid) for item in items if item}, commits[0])


def _has_history(world: World) -> bool:
    files = (file for unit in (*world.candidates, *world.other_units) for file in unit.files)
    return any(file.kind.append_only and not world.config.excludes(file.path) for file in files)


def _mark(finding: Finding) -> object:
    return finding.rule, finding.path, finding.field, finding.offending


def _judged(step: Step, found: list[Finding], lasting: list[Harm]) -> Iterator[PastFinding]:
    """A finding is still lost if the rules make it of the lasting losses alone."""
    rules, comparison = rules_of(step.change.config), Comparison(step.change).only(lasting)
    hits = (Hit(rule, *breach) for rule in GUARDS for breach in rule.check(comparison))
    paths, marks = set(map(reported_path, lasting)), set(map(_mark, found))
    again = [each for each in findings(hits, rules) if each.path in paths]
    # One finding tells of all the entries that a file lost, and reads otherwise once some are back.
    in_part = {(each.rule, each.path) for each in again if _mark(each) not in marks}
    whole = set(map(_mark, again))
    for each in in_order(found):
        yield PastFinding(each, _mark(each) in whole or (each.rule, each.path) in in_part)


class _State(NamedTuple):
    """A commit, and where it has the project."""

    commit: str
    prefix: str


class _Auditor:
    """Takes the commits newest first, and so knows what was later removed on purpose."""

    def __init__(self, objects: Objects, config: Config, last: str) -> None:
        self._objects, self._config = objects, config
        self.last = _State(last, project_in(objects, last).prefix)
        self._before_amending: dict[str, _State] = {}

    def _gaps(self, step: Step, sought: list[Harm], state: _State) -> Iterator[Gap]:
        later = World(Checkout.of(self._objects, state.commit).at(state.prefix).on_demand(), self._config)
        return Since(step.change.base, later, sought).gaps()

    def _lasting(self, step: Step) -> list[Gap]:
        """What is lacking at the last commit, and was so already before any amendment to its file."""
        lasting, by_state = [], dict[_State, list[Harm]]()
        for gap in self._gaps(step, harms(step.change), self.last):
            if state := self._before_amending.get(gap.harm.old.path):
                by_state.setdefault(state, []).append(gap.harm)
            else:
                lasting.append(gap)
        return lasting + [gap for state, same in by_state.items() for gap in self._gaps(step, same, state)]

    def judge(self, step: Step) -> Iterator[AuditedCommit]:
        if not (found := history_findings(step.change, only_guards=True)):
            return
        commit, gaps = step.commit, self._lasting(step)
        amended = (each.path for each in found if each.severity is Severity.NOTE)
        self._before_amending |= dict.fromkeys(amended, _State(str(commit.parent), step.before.prefix))
        addable = {reported_path(gap.harm) for gap in gaps if not gap.needs_overwriting}
        judged = []
        for each in _judged(step, found, [gap.harm for gap in gaps]):
            hint = (_BRING_BACK if each.finding.path in addable else _SHOW).format(commit.id[:12])
            judged.append(each._replace(finding=each.finding._replace(hint=hint if each.is_open else None)))
        yield AuditedCommit(commit.id, commit.date, commit.author, commit.subject, tuple(judged))


@checked
def audit(root: StrPath = ".", revisions: str | None = None, *, progress: Progress | None = None) -> Audit:
    """Judges each commit on the first-parent line by the history rules, with the work tree's settings.

    `revisions` is the last commit, or `BASE..HEAD`. Raises `LoreError` if git cannot be read.
    """
    project = Project(root)
    git, config = repository(project.root), project.config
    commits = _range(git, revisions)
    if not commits:
        return Audit(0, ())
    total, merges = (
        int(git.ask("rev-list", "--first-parent", "--count", *only, *commits, "--") or 0)
        for only in ((), ("--merges",))
    )
    _fetch_ahead(git, commits)
    found, moves, screen, is_shallow = list[AuditedCommit](), list[Move](), Screen(config), False
    with Objects(git) as objects:
        auditor = _Auditor(objects, config, commits[0])
        for done, step in enumerate(steps(objects, config, auditor.last.prefix, *commits), 1):
            if step is None:
                is_shallow = is_cut_off(git, commits[0])
            else:
                if not screen.passes(step):
                    found += auditor.judge(step)
                if names := step.arrival():
                    moves.append(Move(step.commit.id, *names))
            if progress:
                progress(done, total)
        last = World(Checkout.of(objects, commits[0]).at(auditor.last.prefix), config)
        if not (found or _has_history(last) or _has_history(today := project.world())):
            raise LoreError(_UNGUARDED, hint=_GUARD) if today.has_content() else project.no_content(last)
    return Audit(total, tuple(reversed(found)), is_shallow, tuple(reversed(moves)), merges)
