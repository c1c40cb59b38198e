"""Finds the commits that lost or rewrote something."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lorelint.actions.arguments import checked
from lorelint.actions.history.commits import CommitScreen, CommitStep, CommitVerdict, open_step, steps
from lorelint.actions.history.moved_folders import MovedFolders
from lorelint.actions.history.roots import has_guarded_file, project_in
from lorelint.changes.amendments import Amendment, acceptances, amended_paths
from lorelint.changes.change import Change
from lorelint.changes.comparison import Comparison, is_large_loss
from lorelint.changes.losses import Changed, Lost
from lorelint.changes.merge_sides import MergeSide
from lorelint.changes.restoring.gaps import Gap, GapFinder, reported_path
from lorelint.changes.restoring.restorer import Harm
from lorelint.changes.sizes import LossSize, size_of_harm, size_of_loss, total_size
from lorelint.documents.text import composed
from lorelint.engine.checking.lint import Hit, findings
from lorelint.engine.checking.run import Progress
from lorelint.engine.gating.judging import changed_paths, history_findings
from lorelint.engine.project import Project, StrPath
from lorelint.groups import grouped
from lorelint.model import Finding, LoreError, Severity, identity_of, in_order
from lorelint.records.state import State
from lorelint.rules.history import guards
from lorelint.rules.history.excuses import excused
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
_GUARD = "Give a collection `append_only = true` or `max_loss` in the settings."
_TEXT_ENDINGS = (".md", ".markdown", ".jsonl", ".ndjson", ".json", ".yaml", ".yml", ".toml")


class PastFinding(NamedTuple):
    """What history objects to in a commit, and whether that is still lost at the last one examined."""

    finding: Finding
    still_lost: bool

    @property
    def is_open(self) -> bool:
        """Return whether it is still lost, and was not amended."""
        return self.still_lost and self.finding.severity is not Severity.NOTE


class AuditedFile(NamedTuple):
    """How much a commit `lost` of one file, and how much of that is still `missing`.

    `worst` is the finding that tells of the largest loss.
    """

    path: str
    is_deleted: bool
    lost: LossSize
    missing: LossSize
    worst: Finding


class AuditedCommit(NamedTuple):
    """A commit with its findings, and the `files` that those are in, the largest loss first."""

    commit: str
    date: str
    author: str
    subject: str
    findings: tuple[PastFinding, ...]
    files: tuple[AuditedFile, ...] = ()

    @property
    def is_open(self) -> bool:
        """Return whether it lost something that is still missing and was not amended."""
        return any(past.is_open for past in self.findings)


class Move(NamedTuple):
    """A commit that brought files from a place that today's settings do not name, to one that they do."""

    commit: str
    before: str
    after: str


class Audit(NamedTuple):
    """How many commits were examined, and those with findings, oldest first.

    `is_shallow` means that the clone lacks the commits before the oldest one examined. Nor does it see what
    happened to some files before their `moves`, or what came and went on a branch of one of its `merges`.
    """

    examined: int
    commits: tuple[AuditedCommit, ...]
    is_shallow: bool = False
    moves: tuple[Move, ...] = ()
    merges: int = 0

    def passed(self) -> bool:
        """Return whether all that is still lost was amended."""
        return not any(commit.is_open for commit in self.commits)


def _revision_arguments(git: Repository, revisions: str | None) -> list[str]:
    """Return `BASE..HEAD` for git: the last commit, and any to leave out. It is empty with no commits."""
    if revisions is None:
        return current_heads(git)[:1]
    if "..." in revisions:
        message = f"`{revisions}` has three dots."
        raise LoreError(message, field="revisions", hint="Write BASE..HEAD, with two.")
    if ".." not in revisions:
        return [resolve(git, revisions)]
    base, _, head = revisions.rpartition("..")
    last = resolve(git, head or "HEAD")
    # An id of all zeros stands for no commit, as on a branch's first push.
    if is_nothing(base):
        return [last]
    return [last, "^" + resolve(git, base or "HEAD")]


def _fetch_ahead(git: Repository, revisions: list[str]) -> None:
    """In a partial clone, fetch at once the versions that will be compared, but no picture or sound."""
    if not git.promisor:
        return
    object_ids: set[str] = set()
    for commit in log(git, "--first-parent", *revisions):
        for touch in commit.touches:
            if touch.path.lower().endswith(_TEXT_ENDINGS):
                object_ids.update(str(item.oid) for item in (touch.old, touch.new) if item)
    Missing(git, None, "").fetch_among(object_ids, revisions[0])


def _findings_for(change: Change, harms: list[Harm]) -> list[Finding]:
    """Return what the rules would find if a change had done nothing but these harms."""
    comparison = Comparison(change).only(harms)
    hits = []
    for rule in guards(change):
        hits += [Hit(rule, *breach) for breach in rule.check(comparison)]
    paths = {reported_path(harm) for harm in harms}
    rules = rules_of(change.head, change.packs_in_use)
    return [finding for finding in findings(hits, rules) if finding.path in paths]


def _past_findings(verdict: CommitVerdict, gaps: list[Gap], commit: str) -> Iterator[PastFinding]:
    """Yield a commit's findings, marking those that the lasting losses alone would give, with a hint."""
    lasting = _findings_for(verdict.change, [gap.harm for gap in gaps])
    original_identities = {identity_of(finding) for finding in verdict.findings}
    lasting_identities = {identity_of(finding) for finding in lasting}
    # One finding tells of all the entries that a file lost, and reads otherwise once some are back.
    reworded = [finding for finding in lasting if identity_of(finding) not in original_identities]
    partly_back = {(finding.rule, finding.path) for finding in reworded}
    addable_paths = {reported_path(gap.harm) for gap in gaps if not gap.needs_overwriting}
    for finding in in_order(verdict.findings):
        still_lost = identity_of(finding) in lasting_identities or (finding.rule, finding.path) in partly_back
        if not still_lost or finding.severity is Severity.NOTE:
            hint = None
        elif finding.path in addable_paths:
            hint = _BRING_BACK.format(commit[:12])
        else:
            hint = _SHOW.format(commit[:12])
        yield PastFinding(finding._replace(hint=hint), still_lost)


def _worst_finding(change: Change, harms: list[Harm], file_findings: list[Finding]) -> Finding:
    """Return the one of a file's findings that tells of the largest loss among `harms`."""
    # A file has several harms only if several collections guard it, so the first will do.
    if len(file_findings) > 1 and harms and isinstance(harms[0], Changed):
        largest = max(harms[0].losses, key=size_of_loss)
        of_largest = _findings_for(change, [harms[0]._replace(losses=[largest])])
        identities = {identity_of(finding) for finding in of_largest}
        for finding in file_findings:
            if identity_of(finding) in identities:
                return finding
    return file_findings[0]


def _is_deletion(change: Change, harm: Harm) -> bool:
    if is_large_loss(harm):
        return not change.head.entry(harm.new.path)
    return isinstance(harm, Lost)


def _audited_files(verdict: CommitVerdict, gaps: list[Gap]) -> Iterator[AuditedFile]:
    """Yield how much each file with a finding has lost, and how much of that is still missing."""
    base = verdict.change.base
    harms_by_path = grouped(verdict.harms, reported_path)
    lasting_by_path = grouped((gap.harm for gap in gaps), reported_path)
    for path, file_findings in grouped(in_order(verdict.findings), lambda finding: finding.path).items():
        # A file that two collections guard is harmed in each, and counts once.
        harms = harms_by_path.get(path, [])
        lasting = lasting_by_path.get(path, [])
        yield AuditedFile(
            path,
            is_deleted=any(_is_deletion(verdict.change, harm) for harm in harms),
            lost=max((size_of_harm(base, harm) for harm in harms), default=LossSize()),
            missing=max((size_of_harm(base, harm) for harm in lasting), default=LossSize()),
            worst=_worst_finding(verdict.change, lasting or harms, file_findings)._replace(hint=None),
        )


def _largest_first(files: list[AuditedFile]) -> tuple[AuditedFile, ...]:
    """Sort files by their losses. One that lost something of several parents of a merge is listed once."""
    joined = []
    for same in grouped(files, lambda file: file.path).values():
        largest = max(same, key=lambda file: file.lost)
        lost = total_size([file.lost for file in same])
        missing = total_size([file.missing for file in same])
        joined.append(largest._replace(lost=lost, missing=missing))
    return tuple(sorted(joined, key=lambda file: file.lost, reverse=True))


def _with_amendment(commit: AuditedCommit, amendment: Amendment) -> AuditedCommit:
    """Return a commit with its findings at an amendment's path turned into notes."""

    def judged(finding: Finding) -> Finding:
        if composed(finding.path) == amendment.path:
            return excused(finding, amendment.reason)
        return finding

    return commit._replace(
        findings=tuple(past._replace(finding=judged(past.finding)) for past in commit.findings),
        files=tuple(file._replace(worst=judged(file.worst)) for file in commit.files),
    )


class _ProjectAtCommit(NamedTuple):
    """A commit, and where it has the project."""

    commit: str
    prefix: str


class _LateAmendment(NamedTuple):
    """An amendment that excuses nothing in its own commit. It is for earlier ones, as after `git revert`.

    `commits` are those that may be meant: the ones seen so far that lost something at its path.
    """

    amendment: Amendment
    version: _ProjectAtCommit
    commits: list[str]


class _Auditor:
    """Takes the commits newest first, and so knows what was later removed on purpose."""

    def __init__(self, objects: Objects, today: State, last: str) -> None:
        self._objects = objects
        self._config = today.config
        self._moved = MovedFolders(objects, today.config)
        self.last = _ProjectAtCommit(last, project_in(objects, last).prefix)
        self.commits: dict[str, AuditedCommit] = {}
        self._acceptances = acceptances(today) + acceptances(self.state(self.last))
        self._before_amending: dict[str, _ProjectAtCommit] = {}
        """By path, the version just before the earliest commit so far that amended a loss there."""
        self._late_amendments: list[_LateAmendment] = []

    def state(self, version: _ProjectAtCommit) -> State:
        """Return a commit's state under today's settings and paths."""
        files = Checkout.of(self._objects, version.commit).at(version.prefix).on_demand()
        return State(self._moved.view(files), self._config)

    def lasting(self, change: Change, gaps: Iterable[Gap]) -> list[Gap]:
        """Return a change's gaps, less what came back and was later removed with an amendment.

        A file with such an amendment is compared as it was just before that, and not as it is today.
        """
        lasting = []
        by_version: dict[_ProjectAtCommit, list[Harm]] = {}
        for gap in gaps:
            version = self._before_amending.get(gap.harm.old.path)
            if version:
                by_version.setdefault(version, []).append(gap.harm)
            else:
                lasting.append(gap)
        for version, harms in by_version.items():
            lasting += GapFinder(change, self.state(version), harms).gaps()
        return lasting

    def _gate_would_accept(self, step: CommitStep, late: _LateAmendment) -> bool:
        """Return whether the gate would have accepted a late amendment for its file.

        All commits from this step up to the amendment's own are judged as one change.
        """
        head = self.state(late.version)
        severities = set()
        for change in (step.change, *step.merge_sides):
            touched = changed_paths(change.base.snapshot, head.snapshot)
            if isinstance(change, MergeSide):
                span: Change = change.until(head, touched, change.command)
            else:
                span = Change(change.base, head, touched, change.command)
            renames = [amendment for amendment in span.amendments if amendment.to]
            span = span.with_amendments([*renames, late.amendment])
            for finding in history_findings(span, only_guards=True):
                if composed(finding.path) == late.amendment.path:
                    severities.add(finding.severity)
        return severities == {Severity.NOTE}

    def _apply_late_amendments(self, step: CommitStep, past_findings: list[PastFinding]) -> None:
        """Excuse a commit's findings by the amendments that were only written in later commits.

        Each amendment waits until the walk back reaches a commit from which the gate would have accepted it.
        It then excuses the commits since that one which lost something at its path.
        """
        amended = set()
        objected = set()
        for finding, _ in past_findings:
            if finding.severity is Severity.NOTE:
                amended.add(composed(finding.path))
            else:
                objected.add(composed(finding.path))
        for amendment in step.change.amendments:
            # This amendment excuses nothing in its own commit, so it may be meant for an earlier one.
            if amendment.covers and not amendment.commit and amendment.path not in amended:
                version = _ProjectAtCommit(step.commit.id, step.after.prefix)
                self._late_amendments.append(_LateAmendment(amendment, version, []))
        for late in list(self._late_amendments):
            if late.amendment.path not in objected:
                continue
            late.commits.append(step.commit.id)
            if self._gate_would_accept(step, late):
                self._late_amendments.remove(late)
                for commit in late.commits:
                    self.commits[commit] = _with_amendment(self.commits[commit], late.amendment)

    def judge(self, step: CommitStep) -> None:
        """Add a commit to `commits`, if history objects to it."""
        commit = step.commit
        past_findings: list[PastFinding] = []
        files: list[AuditedFile] = []
        for verdict in step.verdicts(self._acceptances):
            finder = GapFinder(verdict.change, self.state(self.last), verdict.harms)
            gaps = self.lasting(verdict.change, finder.gaps())
            past_findings += _past_findings(verdict, gaps, commit.id)
            files += _audited_files(verdict, gaps)
        if past_findings:
            self.commits[commit.id] = AuditedCommit(
                commit.id,
                commit.date,
                commit.author,
                commit.subject,
                tuple(past_findings),
                _largest_first(files),
            )
        self._apply_late_amendments(step, past_findings)
        if past_findings:
            for finding, _ in self.commits[commit.id].findings:
                if finding.severity is Severity.NOTE:
                    self._before_amending[finding.path] = _ProjectAtCommit(
                        str(commit.parent), step.before.prefix
                    )


def without_amended_cuts(
    objects: Objects, today: State, commit: str, change: Change, gaps: list[Gap]
) -> list[Gap]:
    """Return a commit's gaps, less what came back and was then removed with an amendment."""
    paths = amended_paths(today) & {composed(gap.path) for gap in gaps}
    if not paths:
        return gaps
    auditor = _Auditor(objects, today, resolve(objects.repository, "HEAD"))
    watched = {*today.amendment_logs, *paths}
    for step in steps(objects, today.config, auditor.last.prefix, auditor.last.commit, f"^{commit}"):
        if step and any(composed(path) in watched for path in step.touched):
            auditor.judge(step)
    return auditor.lasting(change, gaps)


def open_paths(project: Project, revision: str) -> tuple[str, set[str]]:
    """Return a commit's id, and the files in which it lost what is still missing and was not amended."""
    git = repository(project.root)
    commit = resolve(git, revision)
    with Objects(git) as objects:
        auditor = _Auditor(objects, project.state(), resolve(git, "HEAD"))
        with open_step(objects, project.config, revision) as step:
            if step:
                auditor.judge(step)
    if commit not in auditor.commits:
        return commit, set()
    return commit, {past.finding.path for past in auditor.commits[commit].findings if past.is_open}


def _count_commits(git: Repository, *arguments: str) -> int:
    return int(git.ask("rev-list", "--first-parent", "--count", *arguments, "--") or 0)


def _require_guarded_file(project: Project, today: State, last: State) -> None:
    """Raise `LoreError` if an audit that found nothing had nothing to look at."""
    if has_guarded_file(last) or has_guarded_file(today):
        return
    if today.has_content():
        raise LoreError(_UNGUARDED, hint=_GUARD)
    raise project.no_content(last)


@checked
def audit(root: StrPath = ".", revisions: str | None = None, *, progress: Progress | None = None) -> Audit:
    """Judge each commit on the first-parent line by the history rules, with the work tree's settings.

    A merge also answers for what it, or a merge that it brought in, dropped of a parent's additions.
    `revisions` is the last commit, or `BASE..HEAD`. Raise `LoreError` if git cannot be read.
    """
    project = Project(root)
    git = repository(project.root)
    today = project.state()
    arguments = _revision_arguments(git, revisions)
    if not arguments:
        return Audit(0, ())
    last_commit = arguments[0]
    total = _count_commits(git, *arguments)
    _fetch_ahead(git, arguments)
    screen = CommitScreen(today.config)
    moves = []
    is_shallow = False
    with Objects(git) as objects:
        auditor = _Auditor(objects, today, last_commit)
        for done, step in enumerate(steps(objects, today.config, auditor.last.prefix, *arguments), 1):
            # A commit without a parent is the very first, or the place where a shallow clone ends.
            if step is None:
                is_shallow = is_cut_off(git, last_commit)
            else:
                if not screen.passes(step) or step.merge_sides:
                    auditor.judge(step)
                arrival = step.arrival()
                if arrival:
                    moves.append(Move(step.commit.id, *arrival))
            if progress:
                progress(done, total)
        if not auditor.commits:
            _require_guarded_file(project, today, auditor.state(auditor.last))
    return Audit(
        examined=total,
        commits=tuple(reversed(auditor.commits.values())),
        is_shallow=is_shallow,
        moves=tuple(reversed(moves)),
        merges=_count_commits(git, "--merges", *arguments),
    )
