"""After `fix`, lists the values that were guessed, and suggests the settings that would mend the rest."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator

from lorelint.documents.phrases import folded, mentions
from lorelint.documents.values import ABSENT, WAS_PREFIX, value_at
from lorelint.editing.events import Event
from lorelint.editing.steps import SetField
from lorelint.engine.checking.lint import Hit
from lorelint.engine.fixing.loop import FixLoop
from lorelint.packs.world.folders import World
from lorelint.packs.world.memories.remedies import alias_key
from lorelint.packs.world.names import TITLES
from lorelint.packs.world.settings import WorldSettings
from lorelint.records.config import Config
from lorelint.records.state import State
from lorelint.schema.expected import allowed_values
from lorelint.settings import OWN_FILE, SHARED_FILE
from lorelint.wording import choices, counted, nearest, spelled

_MOST_VALUES = 8
_MOST_NAMES = 40


def _count_unfixed(hits: Iterable[Hit]) -> tuple[dict[str, Counter[str]], Counter[str]]:
    """Count, for each field of the memories, its wrong values and its absences that no fix mends."""
    wrong: dict[str, Counter[str]] = {}
    missing: Counter[str] = Counter()
    for rule, record, problem in hits:
        keys = problem.place.keys
        if record.kind.name != "memory" or problem.fix or not keys or keys[0] in ("date", "generated"):
            continue
        field = str(keys[0])
        value = value_at(record.data, keys)
        if rule.name in ("missing-field", "invalid-field") and value in (ABSENT, None):
            if len(keys) == 1:
                missing[field] += 1
        elif rule.name in ("invalid-field", "unknown-npc") and not isinstance(value, list | dict):
            wrong.setdefault(field, Counter())[alias_key(spelled(value))] += 1
    return wrong, missing


def _options(field: str, config: Config) -> list[str]:
    """Return the values to choose from for a field, if it has a few."""
    if field == "subject":
        return [*WorldSettings.of(config.settings).subjects, "{self}"]
    outline = config.schemas["memory"].at((field,)) or {}
    return [str(value) for value in allowed_values(outline)]


def _comment(count: int, options: list[str]) -> str:
    """Return the comment after a suggested line: how often it would apply, and what may be filled in."""
    comment = f"  # {counted(count, 'time')}"
    if options:
        comment += "; " + choices(options).replace("`", "")
    return comment


def _blank(field: str, config: Config) -> str:
    """Return what stands for a value that the user must fill in."""
    outline = config.schemas["memory"].at((field,)) or {}
    if "string" in outline.get("type", ("string",)):
        return '"…"'
    return "…"


def _name_parts(name: str) -> list[str]:
    """Return the words of an NPC's name by which they might be called."""
    # In `Edrew the Wise` and `Ada of Millbrook`, the rest is no name.
    words = name.partition(" the ")[0].partition(" of ")[0].split()
    return [word for word in words if len(word) > 2 and word.isalpha() and word not in TITLES]


def _subjects_by_name(state: State) -> dict[str, str]:
    """Map each id, name and part of a name that only one subject has to that subject. Parts come last."""
    ids_by_name: dict[str, set[str]] = {}
    ids_by_part: dict[str, set[str]] = {}
    for folder in World.of(state).folders:
        if folder.is_town:
            continue
        for name in (folder.id, folded(folder.name)):
            ids_by_name.setdefault(name, set()).add(folder.id)
        for part in _name_parts(folded(folder.name)):
            ids_by_part.setdefault(part, set()).add(folder.id)
    subjects = {}
    for name, ids in (ids_by_name | ids_by_part).items():
        # In an alias, a `*` would stand for any text.
        if len(ids) == 1 and "*" not in name:
            subjects[name] = min(ids)
    if "player" in WorldSettings.of(state.settings).subjects:
        subjects["player"] = "player"
    return subjects


def _subjects_mentioned(values: Iterable[str], state: State) -> dict[str, str]:
    """Map pieces of text to the subjects that they name, for the wrong values that hold someone's name."""
    subjects: dict[str, str] = {}
    remaining = set(values)
    for name, subject in _subjects_by_name(state).items():
        containing = sorted(value for value in remaining if name in value)
        mentioning = [value for value in containing if mentions(folded(value), name)]
        if mentioning and mentioning == containing:
            subjects[name] = subject
        else:
            # `*ada*` would take in the armada too, so each value gets an alias of its own.
            subjects.update(dict.fromkeys(mentioning, subject))
        remaining -= set(mentioning)
    return dict(list(subjects.items())[:_MOST_NAMES])


def _is_word(value: str) -> bool:
    """Return whether a wrong value suits a plain alias. A phrase is left to `*`, which keeps its text."""
    return len(value) < 40 and value.count(" ") < 2 and set(value).isdisjoint(",*'")


def _as_toml(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _alias_line(field: str, counts: Counter[str], state: State) -> str | None:
    """Return the line of `[aliases]` for a field's wrong values, unless each of them is rare."""
    mentioned = {}
    if field == "subject":
        mentioned = _subjects_mentioned(counts, state)
    others: Counter[str] = Counter()
    for value, count in counts.items():
        if not any(text in value for text in mentioned):
            others[value] = count
    words = [value for value, count in others.most_common() if count > 1 and _is_word(value)][:_MOST_VALUES]
    options = _options(field, state.config)
    blank = _blank(field, state.config)
    aliases = {}
    for word in words:
        close = nearest(word, options)
        aliases[word] = f'"{close}"' if close else blank
    for text, subject in mentioned.items():
        aliases[f"*{text}*"] = _as_toml(subject)
    # If more than one wrong value is still without an alias, suggest one that matches any.
    if others.total() - sum(others[word] for word in words) > 1:
        aliases["*"] = blank
    if not aliases:
        return None
    pairs = ", ".join(f"{_as_toml(alias)} = {meant}" for alias, meant in aliases.items())
    return f"{field} = {{ {pairs} }}{_comment(counts.total(), options)}"


def settings_to_add(hits: Iterable[Hit], state: State) -> Iterator[str]:
    """Yield the lines of advice on the `[aliases]` and `[defaults]` that would mend recurring problems."""
    config = state.config
    wrong, missing = _count_unfixed(hits)
    aliases = []
    for field, counts in wrong.items():
        line = _alias_line(field, counts, state)
        if line:
            aliases.append(line)
    defaults = []
    for field, count in missing.items():
        if count > 1:
            defaults.append(f"{field} = {_blank(field, config)}{_comment(count, _options(field, config))}")
    if not aliases and not defaults:
        return
    file = config.settings.file or OWN_FILE
    prefix = "tool.lorelint." if file == SHARED_FILE else ""
    yield f"Some faults recur. To mend them all, put this in {file}, fill in each …, and fix again:"
    for table, lines in (("aliases", aliases), ("defaults", defaults)):
        if lines:
            yield f"  [{prefix}{table}]"
            for line in lines:
                yield f"  {line}"


def _guessed_fields(hit: Hit) -> Iterator[str]:
    """Yield the fields to which a hit's fix gives a stand-in, as it keeps their values in `x-was-` fields."""
    assert hit.problem.fix
    for step in hit.problem.fix.steps:
        if isinstance(step, SetField) and str(step.keys[0]).startswith(WAS_PREFIX):
            yield str(step.keys[0]).removeprefix(WAS_PREFIX)


def events_after_fix(loop: FixLoop) -> Iterator[Event]:
    """Yield an event for each value that a run of fixes guessed, and for each line of advice."""
    stand_ins = []
    for hit in loop.applied:
        for field in _guessed_fields(hit):
            stand_ins.append(Event("stand-in", loop.workspace.current_path(hit.record.path), field=field))
    yield from dict.fromkeys(stand_ins)
    for line in settings_to_add(loop.hits(), loop.workspace.state):
        yield Event("advice", detail=line)
