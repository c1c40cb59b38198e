"""The `[aliases]` and `[defaults]` lines that would mend the faults that recur."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator

from lorelint.documents.phrases import folded, mentions
from lorelint.documents.values import ABSENT, value_at
from lorelint.engine.checking.lint import Hit
from lorelint.packs.world.folders import World
from lorelint.packs.world.names import TITLES
from lorelint.packs.world.settings import WorldSettings
from lorelint.records.config import Config
from lorelint.records.state import State
from lorelint.schema.expected import allowed_values
from lorelint.settings import OWN_FILE, SHARED_FILE
from lorelint.wording import choices, counted, nearest, spelled

_MOST_VALUES = 8
_MOST_NAMES = 40


def _tallied(hits: Iterable[Hit]) -> tuple[dict[str, Counter[str]], Counter[str]]:
    """By field, the wrong values that no fix mends, and how often it is missing."""
    wrong: dict[str, Counter[str]] = {}
    missing: Counter[str] = Counter()
    for rule, record, problem in hits:
        keys = problem.place.keys
        if record.kind.name != "memory" or problem.fix or not keys or keys[0] in ("date", "generated"):
            continue
        value = value_at(record.data, keys)
        if rule.name in ("missing-field", "invalid-field") and value in (ABSENT, None):
            missing[str(keys[0])] += len(keys) == 1
        elif rule.name in ("invalid-field", "unknown-npc") and not isinstance(value, list | dict):
            wrong.setdefault(str(keys[0]), Counter())[" ".join(spelled(value).casefold().split())] += 1
    return wrong, missing


def _options(name: str, config: Config) -> list[str]:
    if name == "subject":
        return [*WorldSettings.of(config.settings).subjects, "{self}"]
    return [str(word) for word in allowed_values(config.schemas["memory"].at((name,)) or {})]


def _comment(count: int, options: list[str]) -> str:
    return f"  # {counted(count, 'time')}" + (f"; {choices(options).replace('`', '')}" if options else "")


def _blank(name: str, config: Config) -> str:
    kinds = (config.schemas["memory"].at((name,)) or {}).get("type", ("string",))
    return '"…"' if "string" in kinds else "…"


def _names(state: State) -> dict[str, str]:
    """Each id, name and part of a name that only one subject has, with that subject. Parts come last."""
    whole: dict[str, set[str]] = {}
    parts: dict[str, set[str]] = {}
    for folder in (folder for folder in World.of(state).folders if not folder.is_town):
        for name in (folder.id, folded(folder.name)):
            whole.setdefault(name, set()).add(folder.id)
        # In `Edrew the Wise` and `Ada of Millbrook`, the rest is no name.
        for word in folded(folder.name).partition(" the ")[0].partition(" of ")[0].split():
            if len(word) > 2 and word.isalpha() and word not in TITLES:
                parts.setdefault(word, set()).add(folder.id)
    named = {name: min(ids) for name, ids in (whole | parts).items() if len(ids) == 1 and "*" not in name}
    return named | ({"player": "player"} if "player" in WorldSettings.of(state.settings).subjects else {})


def _named(values: Counter[str], state: State) -> dict[str, str]:
    """Aliases for the subjects that have someone's name in them."""
    found: dict[str, str] = {}
    left = set(values)
    for name, subject in _names(state).items():
        holding = sorted(value for value in left if name in value)
        naming = [value for value in holding if mentions(folded(value), name)]
        # `*ada*` would take in the armada too.
        patterns = [name] if naming and naming == holding else naming
        found |= {f"*{pattern}*": subject for pattern in patterns}
        left -= set(naming)
    return dict(list(found.items())[:_MOST_NAMES])


def _alias(name: str, values: Counter[str], state: State) -> str | None:
    config, total = state.config, values.total()
    named = _named(values, state) if name == "subject" else {}
    values = Counter({old: n for old, n in values.items() if not any(key[1:-1] in old for key in named)})
    # A phrase says something that a plain alias would drop, so it is left to `*`, which keeps it.
    words = [
        value
        for value, count in values.most_common()
        if count > 1 and len(value) < 40 and value.count(" ") < 2 and not {",", "*", "'"} & set(value)
    ][:_MOST_VALUES]
    options, blank = _options(name, config), _blank(name, config)
    pairs = {word: f'"{close}"' if (close := nearest(word, options)) else blank for word in words}
    pairs |= {pattern: json.dumps(subject, ensure_ascii=False) for pattern, subject in named.items()}
    if values.total() - sum(values[word] for word in words) > 1:
        pairs["*"] = blank
    inner = ", ".join(f"{json.dumps(old, ensure_ascii=False)} = {new}" for old, new in pairs.items())
    return f"{name} = {{ {inner} }}{_comment(total, options)}" if pairs else None


def settings_to_add(hits: Iterable[Hit], state: State) -> Iterator[str]:
    config, (wrong, missing) = state.config, _tallied(hits)
    tables = {
        "aliases": [line for name, values in wrong.items() if (line := _alias(name, values, state))],
        "defaults": [
            f"{name} = {_blank(name, config)}{_comment(count, _options(name, config))}"
            for name, count in missing.items()
            if count > 1
        ],
    }
    file = config.settings.file or OWN_FILE
    if any(tables.values()):
        yield f"Some faults recur. To mend them all, put this in {file}, fill in each …, and fix again:"
    for table, lines in tables.items():
        if lines:
            yield f"  [{'tool.lorelint.' * (file == SHARED_FILE)}{table}]"
            yield from (f"  {line}" for line in lines)
