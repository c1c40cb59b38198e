"""Repositories shaped like public ones that hold no world, each with a few faults."""

import json

PEOPLE = "Akor Anni Bramwell Clair Eman Gravy Grewdil Mills Naven Nell Piper Rook Sable Tam Ursa Wren".split()  # noqa: SIM905
PLACES = ["Thornhaven", "The Mire", "Old Mill", "Saltmarsh, Lower"]
GOODS = "egg milk wheat flour bread apple cider iron sword shield rope torch stone wood plank".split()  # noqa: SIM905


def note(body="Words.", **fields):
    header = "".join(f"{key.replace('__', ' ')}: {value}\n" for key, value in fields.items())
    return f"---\n{header}---\n\n{body}\n"


def quests():
    items = ("golden-egg", "lantern", "old-key", "rope")
    files = {f"items/{name}.md": "Heavier than it looks.\n" for name in items}
    for n in range(12):
        fields = {"status": ("open", "done")[n % 2], "level": n + 1, "rewards": f"[{items[n % 4]}]"}
        files[f"quests/act-{n % 2 + 1}/errand-{n}.md"] = note(**fields)
    return files


def vault():
    files = {
        ".obsidian/app.json": "{}",
        "z_Templates/NPC.md": "---\n<%* tp.file.title %>\n---\n[[{{title}}]]\n",
        "Home.md": "# Home\n\nStart at [[Thornhaven]], or [[Nowhere]].\n",
        "README.md": "A campaign.\n",
        "Party/Hero.md": note("Owes [[Akor]].", level=3),
        "assets/map.png": b"\x89PNG\0",
    }
    for n, name in enumerate(PEOPLE):
        home = "Atlantis" if name == "Wren" else PLACES[n % 4]
        files[f"NPCs/{name}.md"] = note(
            f"Knows [[{PEOPLE[n - 1]}|a friend]]. ![[map.png]]",
            tags="npc" if n == 2 else "[npc, villager]",
            aliases="" if n % 2 else f"[{name[:3]}]",
            status="Alive" if n == 5 else ("alive", "alive", "dead")[n % 3],
            species=("human", "elf", "dwarf", "gnome", "human", "orc", "tiefling")[n % 7],
            location=f'"[[{home}]]"',
            knows=f'["[[{PEOPLE[n - 2]}]]", "[[Hero]]"]',
            date__created=f"2024-01-{n + 16}",
            portrait="",
        )
    for name in PLACES:
        files[f"World/Places/{name}.md"] = note(kind="place", ruler='"[[Akor]]"')
    for n in range(1, 6):
        files[f"Campaign Journal/Main/Session {n}.md"] = note(
            "Met [[Nell]]." + " And [[Nel]]." * (n == 2), session=n, day=f"1492-02-{n + 26}"
        )
    return files


def proposals():
    numbers = [1, 2, 20, 55, 155, 165, 721, 1155, 1559, 2718, 2930, 4337, 4844, 7702, 7716, 7717]
    files = {"_config.yml": "title: Proposals\n", "eip-template.md": note(eip="<to be assigned>")}
    for n, number in enumerate(numbers):
        more = {721: {"requires": 165}, 1155: {"requires": "20, 165"}, 1559: {"requires": "2718, 2931"}}
        files[f"EIPS/eip-{number}.md"] = note(
            "See [the first](./eip-1.md).",
            eip=7716 if number == 7717 else number,
            title=f"Proposal {n}",
            author=("Ann Lee (@ann)", "Bo Chen")[n % 2],
            status="final" if number == 55 else ("Final", "Final", "Draft")[n % 3],
            created=f"2019-04-{n + 10}",
            rounds=n % 2 + 1,
            **more.get(number, {}),
        )
    return files


def decisions():
    files = {
        f"docs/decisions/000{n}-choice-{n}.md": f"# Choice {n}\n\nAfter [it](000{n - 1}-choice-{n - 1}.md).\n"
        for n in range(1, 6)
    }
    return files | {
        "docs/decisions/adr-template.md": "# {title}\n\n[ADR](yyyy-adr.md)\n",
        "package.json": "{}",
    }


def site():
    files = {"hugo.toml": 'title = "Site"\n', "content/posts/_index.md": '+++\ntitle = "Posts"\n+++\n'}
    for n in range(8):
        fields = f'title = "Post {n}"\ndate = 2024-01-0{n + 1}T10:00:00Z\ndraft = false\ntags = ["a", "b"]\n'
        files[f"content/posts/post-{n}/index.md"] = f"+++\n{fields}+++\n\n[About](../../about/) us.\n"
    return files | {"archetypes/default.md": "+++\ntitle = {{ .Name }}\n+++\n"}


def database():
    items = [
        {"id": n + 1, "name": name, "price": n % 7 + 1, "rarity": ("common", "rare")[n % 2], "note": None}
        for n, name in enumerate(GOODS * 2)
    ]
    items[9]["id"], items[4]["rarity"] = 9, "comon"
    monsters = [
        {"id": n, "level": n % 5 + 1, "drops": [{"itemId": 99 if n == 3 else n, "chance": n / 8}]}
        for n in range(1, 9)
    ]
    recipes = "".join(
        f"{name}:\n  minutes: {n}\n  needs: {{{'eg' if n == 3 else GOODS[n]}: 1, {GOODS[n + 5]}: 2}}\n"
        for n, name in enumerate(("stew", "pie", "cake", "soup", "tart", "bun"))
    )
    files = {
        "data/items.json": json.dumps(items, indent=2),
        "data/monsters.json": json.dumps({"version": 2, "monsters": monsters}, indent=2),
        "data/recipes.yaml": recipes,
        "data/goods.toml": "".join(f'[[good]]\nkey = "{name}"\nsince = 2024-01-31\n\n' for name in GOODS),
        "package-lock.json": json.dumps({"packages": {name: {"version": "1"} for name in GOODS}}),
        "node_modules/a/data.json": json.dumps(items),
        ".github/labels.yml": "- name: bug\n- name: idea\n",
    }
    for n, name in enumerate(("farm", "forge", "inn", "mill", "dock")):
        shop = {
            "id": "quay" if name == "dock" else name,
            "sells": GOODS[n : n + 3],
            "open": {"from": 8, "to": 17},
        }
        files[f"data/shops/{name}.json"] = json.dumps(shop)
    return files


def agent_notes():
    files = {
        "MEMORY.md": "# Memory\n\n- [One](memory/2024-05-01.md)\n- [Lost](memory/lost.md)\n",
        "AGENTS.md": "Be brief.\n",
    }
    files |= {f"memory/2024-05-0{n}.md": f"# Day {n}\n\nIt rained.\n" for n in range(1, 5)}
    for day in (1, 2):
        entries = (
            {
                "id": f"e{day}-{min(n, 18) if day == 2 else n}",
                "ts": f"2024-05-0{day}T10:{n + 10}:00Z",
                "level": ("info", "warn")[n % 2],
                "message": "ok",
            }
            for n in range(20)
        )
        files[f"logs/2024-05-0{day}.jsonl"] = "".join(json.dumps(entry) + "\n" for entry in entries)
    return files
