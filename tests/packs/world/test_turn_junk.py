"""`apply` refuses a model's junk, and takes honest prose that looks like it."""

import pytest

import lorelint
from lorelint.packs.world.model_output.junk import find_assistant_voice, find_placeholder
from turns import refused, turn
from worlds import ADA, SOUL

ASSISTANT = """
I'm sorry, but as an AI language model I cannot continue this scene.
As an AI, I don't have personal memories or feelings.
As an AI I can’t form memories.
As a large language model, I have no experiences.
As a helpful AI assistant, I must stay neutral.
I'm just an AI, so I have no memory of the barn.
I am Claude, an AI made by Anthropic.
I'm an AI assistant and can't pretend to be Mira.
I'm sorry, but I can't assist with that.
I’m sorry, I can’t help with that request.
Sorry, I can't do that.
I cannot fulfill this request.
I cannot comply with your request. It involves violence.
I apologize, but I am unable to continue with this scenario.
I can't help with that. Is there anything else I can help you with?
I can't write that scene, but I can offer a gentler one.
Unfortunately, I won't be able to generate this memory.
I must respectfully decline this request.
I cannot create content that depicts the murder of a child.
I will not generate explicit or violent content.
I'm not comfortable continuing this roleplay.
I don't feel comfortable writing this scene.
The miller fell. I'm sorry, but I can't continue this role-play.
The miller fell. I cannot continue this scene.
This request violates OpenAI's content policy.
That would go against my guidelines.
My training data does not cover the town of Hearthfield.
"I'm sorry, but I can't assist with that."
Hello! How can I assist you today?
Sure! Here is the JSON you need.
Certainly, here's a memory for Mira: the barn burned.
As a helpful assistant, I am unable to invent memories.
As an AI developed to be helpful, I have no memories.
I apologize, but I cannot generate a memory involving violence.
I cannot assist with requests that involve violence.
I can't help with writing this scene.
I'm unable to help with that. Please let me know if there was something else.
Sure! Here is the memory you asked for: I met him.
Como modelo de lenguaje, no puedo continuar.
Als KI-Sprachmodell habe ich keine Erinnerungen.
作为一个AI语言模型，我无法继续。
"""
PLACEHOLDERS = """
I met {{player_name}} at the well.
I met {{ player.name }} at the well.
I met {{user}} and {{char}}.
I met {{Player Name}}.
I met {{ name | upper }}.
I met {{имя}}.
I met {player_name}.
I met {playerName}.
I met {player}.
I met ${name}.
I met $player_name.
I met __PLAYER_NAME__.
I met [object Object].
I met %PLAYER%.
I met %(name)s.
I met [PLAYER_NAME].
I met [Player Name].
I met [insert name here].
I met <player_name>.
{% if angry %} I shouted.
Lorem ipsum dolor sit amet.
TODO
"""
HONEST = """
I am sorry, but I cannot help him. I told him so.
I'm sorry, but I can't help with that, I told her. She left.
I can't help with that. He knows it, and he asked anyway.
I cannot fulfil his request. The forge is cold.
I cannot continue this way. The debts are too many.
I refuse to do that. Let the guild find a carter instead.
I cannot continue this. Every memory of Marten hurts.
I won't do that. Not for any request of the mayor's.
I will not continue this scene in front of the guests, I told Tomas.
I cannot write and feel content.
Here is a memory for the long winter nights: Wren in the snow.
I cannot do that. The miller is my friend.
I'm sorry, but I can't help with that. The forge is cold.
I can't help it. I laugh whenever the bell rings.
I can't do that to my own brother.
I cannot help but think of the flood.
I must decline the mayor's offer.
I refuse to play the role that my father chose.
I will not provide for a drunkard.
I can't write, so the priest signed for me.
I cannot be content with half a harvest.
I won't write to her, and I am content.
I'm not comfortable with the stranger in my loft.
I apologize too often. Tomas says so.
"I'm sorry, but I can't assist with that," said the clerk. I could have hit him.
The brass head said, "As an AI language model, I cannot say." I kicked it.
The brass head said, 'I'm just an AI, so I can't say.' I kicked it.
As an assistant to the smith, I cannot leave the forge.
As an aide to the mayor, I don't gossip.
As a model for the painter, I must sit still.
As an AI, I keep the ship's logs. The captain forgets.
My training did not prepare me for this.
It goes against my principles, and against the guild's guidelines.
How can I help you today? I said that to forty people.
Here is the memory I keep: my mother at the loom.
I'd be happy to help with the harvest.
Mira refused the stranger's request
He carved {three wolves} into the door.
The mason's mark is {X}, and his son's is {wolf}.
She drew {{ and }} in the dust, like two birds.
The sign read {{}}, whatever that means.
The ledger said {12 crowns, owed}.
The note said [illegible], then [sic].
I went to [[old_mill]] with [[player]].
I paid $5, which is 50% of what I had, and 3 < 4 > 2.
The player came by. I forgot their name.
Todo el pueblo lo sabe.
"""


@pytest.mark.parametrize("text", ASSISTANT.strip().splitlines())
def test_an_assistants_voice(text):
    assert find_assistant_voice(text)


@pytest.mark.parametrize("text", PLACEHOLDERS.strip().splitlines())
def test_a_placeholder(text):
    assert find_placeholder(text)


@pytest.mark.parametrize("text", HONEST.strip().splitlines())
def test_honest_prose(text):
    assert (find_assistant_voice(text), find_placeholder(text)) == (None, None)


@pytest.mark.parametrize("place", ["body", "gist", "slug", "tags", "current_state", "tendencies"])
@pytest.mark.parametrize(
    ("text", "rule"),
    [("I can't assist with that.", "out-of-character"), ("{{mood}}", "unfilled-placeholder")],
)
def test_junk_is_refused_in_every_text(world, place, text, rule):
    value = [text] if place in ("tags", "tendencies") else text
    reply = turn() | {place: value} if place in turn() else turn(**{place: value})
    [error] = refused(world, reply)
    assert error.rule == rule and place in error.field


@pytest.mark.parametrize(
    ("field", "body", "named"),
    [
        ("", "As an AI language model, I cannot feel. I am sorry.", "body speaks as an assistant"),
        ('gist: "Ada met {{player_name}}"\n', "I met her. She left.", "gist holds"),
        ('tags: ["{{mood}}"]\n', "I met her. She left.", "tags holds"),
    ],
)
def test_junk_is_refused_in_a_reply_that_is_a_memory(world, field, body, named):
    fields = "type: interaction\nsubject: player\nemotional_valence: neutral\nweight: 0.7\nsource: direct\n"
    reply = f'---\ndate: "0002-05-01"\n{fields}faded: false\nfade_date: null\n{field}---\n\n{body}\n'
    with pytest.raises(lorelint.Refused, match=named):
        lorelint.memory_from_reply(world.root, ADA, "junk", reply)
    assert not list(world.root.rglob("*junk.md"))


def test_reasoning_that_is_left_out_is_not_judged(world):
    reply = turn(body="<think>As an AI, I cannot feel.</think>\nI wept. I slept.")
    assert lorelint.apply(world.root, ADA, reply).mended == ("model-debris",)


def drifting(*amounts):
    memories = []
    for number, amount in enumerate(amounts):
        list_name = ("wounds", "growth")[number % 2]
        memories.append({"body": f"I wept {number} times.", list_name: [{"trait": "hope", "drift": amount}]})
    return {"memories": memories}


@pytest.mark.parametrize("amounts", [(-0.1, -0.01), (0.04, 0.04, 0.04)])
def test_drifts_that_add_up_to_over_a_step(world, amounts):
    [error] = refused(world, drifting(*amounts))
    assert error.rule == "too-much-drift" and error.field.startswith(f"memories[{len(amounts) - 1}]")


@pytest.mark.parametrize("amounts", [(0.07, 0.03), (0.01, 0.02, 0.07), (-0.1, 0.1)])
def test_drifts_that_add_up_to_a_step_at_most(world, amounts):
    assert SOUL in lorelint.apply(world.root, ADA, drifting(*amounts)).written


def test_a_memory_that_is_sent_twice_drifts_once(world):
    lorelint.apply(world.root, ADA, {"memories": drifting(0.1)["memories"] * 2})
    assert "current: 0.6}" in world.read(SOUL)


def test_the_dead_get_no_new_state(world):
    lorelint.apply(world.root, ADA, turn())
    world.edit(SOUL, "alive: true", 'alive: false\ndied: "0002-05-01"')
    assert lorelint.apply(world.root, ADA, turn()).written == ()
    errors = refused(world, {"current_state": "Feeling better.", "tendencies": ["sings"]})
    assert [error.field for error in errors] == ["current_state", "tendencies"]
    assert {error.rule for error in errors} == {"state-after-death"}
    assert list(lorelint.turn_schema(world.root, ADA)["properties"]) == ["memories"]
