"""A model's scaffolding, and the honest prose that looks like it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lorelint.model import Refused
from lorelint.packs.world.memories.prose import is_unfinished
from lorelint.packs.world.model_output.debris import (
    bodies_without_debris,
    find_debris,
    strip_debris,
    without_debris,
)

ONE, TWO = "I lent the stranger my lantern.", "By midnight the barn was gone."
FIRE = f"{ONE} {TWO}"

HONEST = [
    '"Get out," I said. "And take your lantern."',
    "I opened the door and—",
    "I thought he would come back...",
    "I waited. And waited…",
    "I waited. I said wait---",
    "He said it twice. “Never again”",
    "I wept. (Nobody saw)",
    "I wept. *So it goes*",
    "The river took the mill.\nThe river took the weir\nand it is hungry still",
    "I sang it. The river took the mill / and it is hungry still",
    "I packed for the road.\n\n- bread\n- a knife",
    "I packed.\n1. bread\n2. a knife",
    "I read the stone.\n\n> Here lies one who\n> was never late",
    "I am off to the fair. Do not wait up.\n\nYours, Mira",
    "I am off to the fair. — Mira Holt",
    "I lost the barn. I am tired.\nMood: grim",
    "I won the pie contest. Best day ever 🎉",
    "I won the pie contest. Best day ever :D",
    "I love him. I do <3",
    "I won. It is in my notes at https://example.org/notes",
    "I lost it all. #barn #fire",
    "納屋が燃えた。私は動けなかった",
    "헛간이 불탔다. 나는 움직일 수 없었다",
    "ยุ้งฉางถูกไฟไหม้ ฉันขยับไม่ได้",
    "احترقت الحظيرة. لم أستطع الحركة",
    "खलिहान जल गया। मैं हिल नहीं सकी।",
    "Сарай сгорел. «Уходи», — сказала я.",
    r"I hid it in C:\new\notes and in D:\Games\n64. Nobody looked.",
    r"I hid it in C:\Program Files\nodejs, \\nas\north, ..\notes and docs\news.txt.",
    r"I keep it under saves\north. I shrug: ¯\_(ツ)_/¯.",
    r"I proved that $a \neq \nu$. I was proud.",
    r'The golem printed "\n" all day. I typed \n back at it.',
    "The golem said `</think>` and `\\n`. I ran.",
    "I copied the runes.\n\n```\n<think> \\n\nOPEN\n```\n\nThey did nothing.",
    "I copied the spell.\n\n````python\nprint('''\n```\n''')\n````",
    "I read her note.\n\n```\nLet me know when you are home.\n```\n\nI never did.",
    "```\nHERE LIES JOSS\n```\n\nNote: bring flowers.",
    "I slept.\n\n~~~\n\nI woke.",
    "I <s>hate</s> like him. <sigh> He is <b>kind</b>, and 3 < 4 > 2.",
    "I slept. <!-- </think> ``` --> I woke.",
    "I [think] he lied. I saw [[Mira]] nod.",
    "He carved <think> on my door and </think> on hers.",
    "The user asked me to strip </think> from the logs. I did it with sed.",
    "I opened the file and found <content>. Anything else would have been better.",
    "I typed ``` and waited. Nothing came.",
    "I ran ```git commit -m 'a message that is rather more than forty characters'``` first.",
    "I ran this.\n\n- first\n\n      ```sh\n      ls\n      ```\n\nIt worked.",
    "I ran this.\n\n> ```\n> ls\n> ```\n\nIt worked.",
    r"""I added printf("done\n") and sep='\n\n'. It printed.""",
    r"I split on \r\n and matched /\r?\n/ or [^\n]+ in sed 's/\n/ /g'. It worked.",
    "I changed it to Task<Result>. It works.",
    'I sent {"name": "Mira"}',
    "I wrote to Ada.\n\nLet me know if you need more flour.",
    'The bard bowed.\n\n"Would you like another version?" he asked.',
]


@pytest.mark.parametrize("body", HONEST)
def test_honest_prose_is_left_alone(body):
    assert find_debris(body) == []
    assert without_debris(body) == body
    assert not is_unfinished(body)


@pytest.mark.parametrize(
    ("body", "clear"),
    [
        (f"{FIRE}\n</think>", FIRE),
        (f"<think>\nA barn, so grief.\n</think>\n\n{FIRE}", FIRE),
        (f"{ONE} <thinking>Shorter?</thinking> {TWO}", FIRE),
        (f"The user wants a memory.\n</think>\n{FIRE}", FIRE),
        (f"{FIRE}</content>\n</invoke>", FIRE),
        (f'{FIRE}\n<tool_call>\n{{"name": "save"}}\n</tool_call>', FIRE),
        (f"<answer>{FIRE}</answer>", FIRE),
        (f"<|im_start|>assistant\n{FIRE}<|im_end|>", FIRE),
        (f"{FIRE}<｜end▁of▁sentence｜>", FIRE),
        (f"{FIRE}</s>", FIRE),
        (f"{FIRE}<channel|>", FIRE),
        (f"{FIRE}</final_answer>\n</body>", FIRE),
        (f"{FIRE}\n</thi", FIRE),
        (f"{FIRE} [end of text]", FIRE),
        (f"◁think▷Grief.◁/think▷{FIRE}", FIRE),
        (f'{FIRE}"\n}}', FIRE),
        (f"```\n\n```\n{FIRE}", FIRE),
        (r"I lent him my lantern\nand he burned my barn.", "I lent him my lantern\nand he burned my barn."),
        (f"{FIRE}\n```", FIRE),
        (f"{FIRE}```", FIRE),
        (f"```markdown\n{FIRE}\n```\n\nI hope this helps!", FIRE),
        (f"{FIRE}\n```\n\nLet me know if you want more.\n\n- sadder\n- shorter", FIRE),
        (f"{FIRE}\n<!-- mine -->\n```\n**Note:** I kept it short.", f"{FIRE}\n<!-- mine -->"),
        (rf"{ONE}\n\n{TWO}\n", f"{ONE}\n\n{TWO}"),
        (rf"{ONE}\r\n{TWO}", f"{ONE}\n{TWO}"),
        (rf"{ONE}\\n{TWO}", f"{ONE}\n{TWO}"),
        (r"納屋が燃えた。\n私は動けなかった。", "納屋が燃えた。\n私は動けなかった。"),
        (rf"```\n{FIRE}\n```", FIRE),
    ],
)
def test_debris_with_a_plain_border_is_left_out(body, clear):
    assert without_debris(body) == clear


@pytest.mark.parametrize(
    "body",
    [
        f"{ONE}\n</think>\n{TWO}",
        f"{ONE}\n```\n{TWO}",
        f"{ONE}\n```\nI hope he hangs. Let me know if he does.",
        f"{ONE}\n```\nThe memory of it keeps me awake.",
        f"{ONE}\n```\nLet me know if it suits!\n\n{TWO}",
        f"{ONE}</content> {TWO}",
        f"{ONE} <think>{TWO}",
        f"<think>{FIRE}",
        f"<|channel>thought\n{FIRE}",
        f"<think>{FIRE}</think>",
        "The user wants a memory.\n</think>",
        f'<invoke name="write"><parameter name="content">{FIRE}</parameter></invoke>',
        r"I sang.\nThe mill is gone\nsilent and so cold.",
        f"{ONE}\n```\nLet me know if it suits. {TWO}",
        f"{ONE}\n```\n{'Let me know if it suits. ' * 20}{TWO}",
        f"{ONE}\n```\nThe JSON export failed at midnight.",
        f"The user wants tabs. {ONE}\n</think>\nSaved!",
        f"{ONE} <think>At midnight,</think> it wrote on the door.",
        "I went to the door and typed tool <input> <output>",
        f"<memory> is the tag that I forgot. {TWO}",
        f"{FIRE}\n\nWould you like another version? {ONE}",
        f'{{"body": "{FIRE}"}}',
    ],
)
def test_no_word_goes_where_the_border_is_in_doubt(body):
    with pytest.raises(Refused) as refusal:
        without_debris(body, field="body")
    assert refusal.value.field == "body"
    for word in ("lantern", "midnight", "hangs", "awake", "user", "door", "and so"):
        assert all((word in repair) == (word in body) for repair in bodies_without_debris(body))


def test_all_that_follows_a_fence_known_to_close_is_chatter():
    assert without_debris(f"{FIRE}\n```\nPoor Mira!", is_fenced=True) == FIRE


def test_a_fence_among_others_is_not_known_to_close():
    with pytest.raises(Refused):
        without_debris(f"{ONE} ```\n{TWO} ```\nPoor Mira!", is_fenced=True)


@pytest.mark.parametrize(
    "body",
    [
        f"{ONE} By midnight the ba",
        f"{ONE} By midnight,",
        f"{ONE}\n\nBy midnight the barn was",
        f'{ONE} He said, "I will bring it',
        "I lent the stranger my",
        "Сарай сгорел. Я не могла",
        "納屋が燃えた。私は、",
        f"{FIRE} I stood in the\nyard until the roof fell. Nobody came to",
    ],
)
def test_a_body_that_breaks_off_is_unfinished(body):
    assert is_unfinished(body)


PIECES = [
    "\n",
    " ",
    "\n```\n",
    "```",
    "`",
    "<think>",
    "</think>",
    "</invoke>",
    "<invoke>",
    "\\n",
    "<!--",
    "-->",
]


@pytest.mark.slow
@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, ONE, TWO, "Let me know!", "The user wants it."]), max_size=9))
def test_what_is_given_back_has_no_debris_and_no_new_word(parts):
    body = "".join(parts)
    assert not find_debris(body) or strip_debris(body) in bodies_without_debris(body)
    try:
        clear = without_debris(body)
    except Refused:
        return
    rest = iter(body)
    assert find_debris(clear) == []
    assert all(letter in rest for letter in "".join(clear.split()))
