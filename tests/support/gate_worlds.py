"""Random worlds, sound and wrecked, as mappings from path to text. The same seed gives the same one."""

import json
import re

from gates import AMENDMENTS, LEDGER, SETTINGS, amendment, lesson, session
from worlds import ADA, BRAM, CORA, NPCS, memory, soul

PEOPLE = (ADA, BRAM, CORA)
LEXICON, ANCHOR = "world/anchors/lexicon.yaml", "world/anchors/ada.md"
PERSONA, QUEST = "agents/scribe/PERSONA_PROMPT.md", "world/quests/bell.md"
BODIES = (
    "I hauled rope until dusk. My hands bled.",
    "I heard the mill has burned. Maybe it is so.",
    "The river rose. Nobody slept.",
    "I said nothing at the café.",
    "We buried the ferryman. I dug.",
    "I lent out the ladder. It never came back.",
)
COLLECTION = (
    '[[collections]]\nfiles = "world/quests/*.md"\nappend_only = true\nschema = "quest.json"\n'
    'references = { giver = "npc", about = "world/anchors/{}.md" }\n'
)
REMEDIES = (
    '[aliases]\ntype = { dream = "observation", "*" = "rumor" }\nsubject = { "*" = "{self}" }\n'
    'weight = { "*" = 0.9 }\n[defaults]\nweight = 0.2\nsource = "rumor"\n'
)


def memories(files):
    return sorted(path for path in files if "/memories/" in path)


def souls(files):
    return sorted(path for path in files if path.endswith("/soul.md"))


def add_memory(random, files):
    """A memory whose fields are each valid, though they may not agree with one another."""
    npc, date = random.choice(PEOPLE), f"000{random.randint(1, 2)}-0{random.randint(1, 6)}-10"
    path = f"{NPCS}/{npc}/memories/{date}_{random.choice(('rope', 'mill', 'river', 'heard-rope'))}.md"
    fields = {
        "date": f'"{date}"',
        "type": random.choice(("interaction", "observation", "rumor")),
        "subject": random.choice(("player", *PEOPLE)),
        "weight": random.choice(("0.1", "0.25", "0.6", "0.9")),
        "source": random.choice(("direct", "rumor")),
    }
    if random.random() < 0.3:
        fields |= {"faded": "true", "fade_date": random.choice((f'"{date}"', '"0002-01-01"', "0009-01-01"))}
    if random.random() < 0.3:
        fields["witnesses"] = f"[{random.choice(PEOPLE)}]"
    if random.random() < 0.3 and memories(files):
        pieces = random.choice(memories(files)).split("/")
        fields["origin"] = f'"{pieces[3]}/{pieces[-1]}"'
    files.setdefault(path, memory(random.choice(BODIES), **fields))


def world(random):
    files = {
        LEDGER: lesson(1) + session(1),
        LEXICON: 'symbols:\n  "☀": sun\n',
        ANCHOR: '---\ntype: fact\nsubject: Ada\nsummary: Ada\nupdated: "0002-01-01"\n---\n\nada α ☀ ☂\n',
        QUEST: f"---\ngiver: {random.choice(PEOPLE)}\nabout: ada\n---\n\nFind the clapper.\n",
        PERSONA: "# Scribe\n",
        SETTINGS: COLLECTION + random.choice(("", REMEDIES)),
        "quest.json": json.dumps({"properties": {"giver": {"type": "string"}, "about": {"type": "string"}}}),
    }
    for _ in range(random.randint(3, 8)):
        add_memory(random, files)
    for npc in PEOPLE:
        own = [path.rpartition("/")[2] for path in memories(files) if f"/{npc}/" in path]
        fields = random.choice(({}, {}, {}, {"alive": "false"}, {"generated": "true"}))
        text = soul(npc, growth=random.choice([None, *own]), **fields)
        early = re.sub(r'since_date: ".*"', 'since_date: "0001-01-01"', text)
        drifted = text.replace("hope: {seed: 0.5, current: 0.5", "hope: {seed: 0.5, current: 0.7")
        files[f"{NPCS}/{npc}/soul.md"] = random.choice((text, early, drifted))
    return files


def _swap(pattern, *replacements):
    return lambda random, text: re.sub(pattern, random.choice(replacements), text, count=1)


MEMORY_DAMAGE = (
    lambda _, text: text.replace("\n", ""),
    lambda _, text: text[4:],
    lambda _, text: f"```markdown\n{text}```\n",
    lambda _, text: f"Here it is:\n\n{text}",
    lambda random, text: text + memory(random.choice(BODIES), date=random.choice(("0002-03-12", "0002/3/1"))),
    lambda _, text: text + text,
    _swap(r"\n---\n\n", "\n\n", "---", "\n---"),
    _swap(r"type: (\w+)", "type: Rumor", "type: dream", "type: vision", r"tpye: \1", "type: ["),
    _swap(r"subject: ([\w-]+)", "subject: Bram Tull", "subject: nobody", "subject: PLAYER", r"subjet: \1"),
    _swap(
        r"weight: 0\.(\d+)\n", r'weight: "0.\1"\n', r"weight: 0,\1\n", "", r"wieght: 0.\1\n", "weight: 7\n"
    ),
    _swap(r"source: (\w+)\n", "", "source: Rumor\n", "source: Direct\n"),
    _swap(r"faded: \w+\n", "", "faded: yes\n", "faded: No\n", 'faded: "true"\n'),
    _swap(r"fade_date: .*\n", "", "fade_date: 0001/1/1\n", 'fade_date: "null"\n', "fade_dat: 0002-02-02\n"),
    _swap(r'date: "(\d+)-(\d+)-10"\n', r"date: \1/\2/10\n", r"date: \1/\2/11\n", r"date: \1-\2-12\n", ""),
    _swap(
        r"witnesses: .*", "witnesses: [Cora Reed]", "witnesses: [nobody, Bram Tull]", "witneses: [ada-reed]"
    ),
    _swap(r"origin:", "orign:"),
    _swap(r"\n---\n", "\nmood: grim\n---\n", "\ntags: 7\n---\n", "\ntags: [a, 7]\n---\n"),
)
SOUL_DAMAGE = (
    lambda _, text: text[4:],
    lambda _, text: f"Sure!\n{text}",
    lambda _, text: text + "\n" + text[text.index("```lived") :].replace("0.5}", "0.6}", 1),
    _swap(r"```lived\n", "```lived\ntraits: {}\n```lived\n"),
    _swap(r"alive: \w+", "alive: yes", "alive: No", "alve: true"),
    _swap(r"last_simulated: .*", "last_simulated: 0003/5/1", "last_simulatd: 0003-05-01"),
    _swap(r'event_ref: "(.*)\.md"', r'event_ref: "\1"', r'event_ref: "memories/\1.md"', r'event_rf: "\1.md"'),
    _swap(r"trait_affected: trust", "trait_affected: wit", "trait_afected: wit"),
    _swap(r"since_date: .*", "since_date: 0001/1/1"),
    _swap(r"seed: 0\.5", 'seed: "0.4"', "sead: 0.4", "seed: 5"),
    _swap(r"traits:", "triats:"),
    _swap(r"wounds:", "wonds:"),
    _swap(r"pragmatic", "Pragmatic", "kindly"),
    _swap(r"quirks", "qirks"),
    _swap(r"id: ", "id: x", "idd: x"),
)


def damage_memory(random, files):
    path = random.choice(memories(files) or [QUEST])
    files[path] = random.choice(MEMORY_DAMAGE)(random, files.get(path, ""))


def damage_soul(random, files):
    for path in random.sample(souls(files), bool(souls(files))):
        files[path] = random.choice(SOUL_DAMAGE)(random, files[path])


def damage_other(random, files):
    path, old, new = random.choice(
        (
            (LEXICON, "symbols", "symbls"),
            (LEXICON, "☀", "☾"),
            (ANCHOR, "fact", "Fact"),
            (ANCHOR, "---\n", ""),
            (QUEST, "---\n", ""),
            (LEDGER, "success", "great"),
        )
    )
    files[path] = files.get(path, "").replace(old, new, 1)


def misname(random, files):
    """Gives a memory a bad name, which its owner's soul and its rumors go on citing."""
    dated = [path for path in memories(files) if re.search(r"/[\d-]+_[a-z-]+\.md$", path)]
    for path in random.sample(dated, bool(dated)):
        folder, _, name = path.rpartition("/")
        bad = random.choice((name[11:].capitalize(), name.replace("_", " "), name[:11] + "Zz " + name[11:]))
        files[f"{folder}/{bad}"] = files.pop(path)
        npc = path.split("/")[3]
        for other, text in files.items():
            is_own_soul = other == f"{NPCS}/{npc}/soul.md"
            files[other] = (
                text.replace(name, bad) if is_own_soul else text.replace(f"{npc}/{name}", f"{npc}/{bad}")
            )


DAMAGE = (damage_memory, damage_memory, damage_memory, damage_soul, damage_soul, damage_other, misname)


def wrecked(random):
    files = world(random)
    for _ in range(random.randint(0, 7)):
        random.choice(DAMAGE)(random, files)
    return files


def remove_file(random, files):
    del files[random.choice(sorted(files.keys() - {"quest.json"}))]


def remove_npc(random, files):
    npc = random.choice(PEOPLE)
    for path in [path for path in files if f"/{npc}/" in path]:
        del files[path]


def rename_npc(random, files):
    old, new = f"{NPCS}/{random.choice(PEOPLE)}", random.choice((f"{NPCS}/dot", f"world/port/npcs/{ADA}"))
    for path in [path for path in files if path.startswith(old)]:
        files[path.replace(old, new)] = files.pop(path)
    files[AMENDMENTS] = files.get(AMENDMENTS, "") + amendment(old, to=new)


def write_soul(random, files):
    npc, town = random.choice((*PEOPLE, "nobody")), random.choice(("town", "town", "town", "port"))
    fields = random.choice(({}, {"alive": "false"}, {"last_simulated": "0004-01-01"}))
    files[f"world/{town}/npcs/{npc}/soul.md"] = soul(npc, **fields)


def write_memory_anew(random, files):
    for path in random.sample(memories(files), bool(memories(files))):
        files[path] = memory(random.choice(BODIES), date=path.rpartition("/")[2][:10])


def write_other(random, files):
    path, text = random.choice(
        (
            (LEDGER, files.get(LEDGER, "") + session(2)),
            (LEDGER.replace("scribe", "clerk"), lesson(1)),
            (PERSONA.replace("scribe", "clerk"), "# Clerk\n"),
            (LEXICON, "symbols: {}\n"),
            (SETTINGS, 'subjects = ["town"]\n' + COLLECTION),
            (f"{NPCS}/nobody/state.json", "{}"),
        )
    )
    files[path] = text


EDITS = (
    *(add_memory, add_memory, write_memory_anew, write_soul, write_soul, write_other),
    *(remove_file, remove_npc, rename_npc, *DAMAGE),
)
