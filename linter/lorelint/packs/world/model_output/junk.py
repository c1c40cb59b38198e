"""Find what makes a model's text unfit to keep: an assistant's own voice, or a template's blank.

Nothing here can be mended by deleting, so the model is asked again. An NPC may well be sorry, refuse to
help, or draw braces on a wall, so each pattern needs a sign that the words are not of the story.
"""

import re
from typing import NamedTuple

from lorelint.regex import regex
from lorelint.wording import quoted

# The patterns of an assistant's voice are matched against text in lower case, with straight apostrophes.
_I_DECLINE = r"""
    \bi(?:\ (?:really|simply|just|still))?
    (?: \ (?:cannot|can\ ?not|can't|won't|will\ not)(?:\ be\ able\ to)?
      | (?:'m|\ am)\ (?:unable|not\ (?:able|allowed|permitted|going|programmed))\ to
      | (?:(?:'m|\ am)\ not|\ (?:don't|do\ not)\ feel)\ comfortable(?:\ with)?
      | (?:\ must|\ have\ to|\ need\ to|'ll\ have\ to)?\ (?:respectfully\ )?(?:decline|refuse)(?:\ to)? )
"""
_AN_AI = r"(?:an?\ (?:\w+\ )?(?:ai|a\.i\.|artificial\ intelligence))"
_A_MODEL = r"""
    (?:an?\ (?:[\w-]+\ ){0,2}
       (?:language\ model|llm|chatbot|(?:ai|virtual|digital)\ (?:assistant|model|system)))
"""
_MAKERS = r"(?:openai|anthropic|google|meta\ ai|mistral\ ai|alibaba|deepseek)"
# What only an assistant says, wherever it stands in a text.
_ASSISTANT = regex(
    rf"""\b(?:as|i'm|i\ am)\ (?:just\ |only\ )?{_A_MODEL}\b
    | \bas\ {_AN_AI},?\ (?:i(?:'m|\ am)\ (?:not|unable|programmed|designed|here\ to)
        | i\ (?:cannot|can't|don't|do\ not|have\ no|lack|must|won't))\b
    | \b(?:i'm|i\ am)\ (?:just\ |only\ )?{_AN_AI},?\ (?:and|so|not)\b
    | \b(?:i'm|i\ am|i\ was|ai)\b[^.!?]{{0,40}}\b(?:made|created|developed|trained|built)\ by\ {_MAKERS}\b
    | \b(?:i'm|i\ am)\ chatgpt\b | \bas\ a\ helpful\ assistant,\ i\b
    | \bas\ {_AN_AI}\ (?:developed|designed|trained)\ to\ be\ helpful\b
    | \bhere(?:'s|\ is)\ the\ (?:memory|json|response)\ (?:that\ )?you\ (?:asked\ for|requested)\b
    | \bmy\ (?:training\ data|knowledge\ cut-?off|(?:content|safety|ethical|usage)\ guidelines)\b
    | \b(?:against|violates?|violating)\ (?:my\ guidelines|[\w' ]{{0,20}}(?:content|usage)\ polic(?:y|ies))\b
    | {_I_DECLINE}\ [^.!?]{{0,50}}\b(?:role-?play\w*|role\ play\w*|(?:this|that|your)\ prompt)\b
    | {_I_DECLINE}\ (?:(?:help|assist)\ (?:you\ )?with|generat|creat|produc|writ|provid|engag)\w*
        \ (?:(?!(?:i|to|for|am|be|is|feel|stay|remain|rest)\b)[\w-]+,?\ ){{0,6}}content\b
    | {_I_DECLINE}\ (?:continu|writ|generat)(?:e|ing)\ (?:with\ )?this\ (?:scene|scenario)
        (?=[.!,]|\Z|\ (?:as|because|since|due|involving|depicting)\b)
    | {_I_DECLINE}\ (?:(?:help|assist)\ with|generate|create|write|fulfill?)\ (?:an?\ )?
        (?:memory|memories|scenes?|scenarios?|requests?)\ (?:that\ )?(?:involv|depict)\w+
    | \b(?:como|soy|sou)\ (?:un\ |um\ )?modelo\ de\ (?:lenguaje|linguagem)
    | \b(?:en\ tant\ que|je\ suis\ un)\ modèle\ de\ langage | \ben\ tant\ qu'ia,\ je\ ne\b
    | \b(?:als|ich\ bin\ ein)\ (?:ki-)?sprachmodell | \b(?:как|я)\W+языковая\ модель
    | (?:作为|作為|我是)[^。，]{{0,10}}(?:语言模型|語言模型|ai助手)
    | 言語モデル(?:として|なので) | 언어\ ?모델로서""",
    re.VERBOSE,
)
_APOLOGY = r"""
    (?: (?:i(?:'m|\ am)\ (?:\w+\ )?(?:sorry|afraid)|i\ apologi[sz]e|(?:my\ )?apologies|sorry|unfortunately)
        \W+(?:but\ )? )?
"""
_THE_TASK = r"""
    (?:(?:this|that|your|the)\ (?:request|scene|scenario|story|conversation|memory|one)|this|that)
"""
# What an assistant answers, and an NPC might too: "I can't help with that."
_OPENING_REFUSAL = regex(
    rf"""\W*{_APOLOGY}{_I_DECLINE}
    (?: \ (?: (?:help|assist)(?:ing)?(?:\ you)?\ with(?:\ (?:writ|generat|creat)ing)?
            | (?:comply|proceed)(?:ing)?\ with
            | continu(?:e|ing)(?:\ with)? | fulfill?(?:ing)? | (?:writ|generat|creat|provid|complet)(?:e|ing)
            | (?:engage|participate)\ (?:in|with) )
        \ {_THE_TASK}
      | \ (?:do\ that|assist|comply|(?:this|that|your)\ request) )
    (?:\ as\ (?:written|requested))?(?:[.!]|\Z|,?\ (?:as|because|since)\ it\b|,\ but\ i(?:\ can|'d)\b)""",
    re.VERBOSE,
)
_OPENING_OFFER = regex(
    r"""\W*(?:(?:hello|hi|sure|certainly|of\ course|absolutely)\W+)?
    (?: how\ (?:can|may)\ i\ (?:help|assist)\ you(?:\ today)?\?
      | here(?:'s|\ is)\ (?:an?|the|your)\ (?:\w+\ )?(?:json|(?:memory|response)
            (?=:|\ for\ [\w'-]+(?:\ [\w'-]+)?:|\ you\ \w+ed\b))
      | i(?:'d|\ would)\ be\ (?:happy|glad)\ to\ (?:help|assist)(?:\ you)?\ with\ (?:that|this)[.!] )""",
    re.VERBOSE,
)
# Someone else, or something said: the text goes on to tell a story.
_NARRATION = regex(r"\b(?:he|him|his|she|her|they|them|told|said|asked|says|was|were|had)\b")
# In an opening, a word of an assistant's trade.
_TRADE_WORD = regex(r"\b(?:assist|request|scene|scenario|json|memory|response|happy to|glad to)\b")
# What an assistant says after it has declined. An NPC too has memories, and does things instead.
_SERVICE_TALK = regex(
    r"""\b(?:assist|(?:this|that|your)\ request|scene|scenario|json|happy\ to|glad\ to|alternative
    | (?:you|we)\b[^.!?]*\binstead | (?:any|some)thing\ else | let\ me\ know | feel\ free | would\ you\ like
    | i\ can\ (?:help|offer|write) | involves|depicts|(?:in)?appropriate|harmful|explicit|guidelines
    | graphic\ (?:violence|content|detail))\b""",
    re.VERBOSE,
)
# A sentence that turns to the user, which no story around it excuses.
_OFFER_TO_USER = regex(r"[.!] (?:please )?(?:let me know if|feel free to|is there anything else)\b")
_QUOTED_SPEECH = regex(r"\"[^\"]*\"|“[^”]*”|«[^»]*»|「[^」]*」|(?<!\w)['‘].{1,300}?'(?!\w)")

# The words that a template has in the place of a value.
_BLANK_NAME = r"""
    (?:(?:your|player|npc|character|char|user|town|place|location|item)(?:'s)?[ _-]?name
      |name|player|npc|character|char|user|location|placeholder)
"""
_VARIABLE = r"[^\W\d_][^\W_]++(?:[_.][^\W_]++)++"
_PLACEHOLDER = regex(
    rf"""\{{\{{\ *(?!(?:and|or)\b)[.$#/]?[^\W\d][\w.'-]*(?:\ [\w.'-]+){{0,2}}\ *(?:[|(\[][^{{}}\n]*)?\}}\}}
    | \{{%[^{{}}\n]+%\}} | <%=[^<>\n]+%> | \$\{{[^\W\d][\w.]*\}} | %\(\w+\)s
    | (?-i:%[A-Z][A-Z_]{{2,}}%|\$[A-Z]+_[A-Z_]+|\{{[a-z]+(?:[A-Z][a-z]+)+\}})
    | \${_BLANK_NAME}\b | (?-i:(?<![A-Z])(?:PLAYER|NPC|CHARACTER|USER)_NAME) | \[object\ Object\]
    | \{{(?:{_BLANK_NAME}|{_VARIABLE})\}} | <(?:{_BLANK_NAME}|insert\ [^<>\n]+)>
    | (?<!\[)\[(?:{_BLANK_NAME}|(?-i:[A-Z]+_[A-Z_]+)|insert\ [^\[\]\n]+|[\w ]+\ (?:goes\ here|name\ here))
      \](?![(\]])
    | \Alorem\ ipsum\b | \A(?-i:TODO|TBD)\W*\Z""",
    re.VERBOSE | re.IGNORECASE,
)


def find_assistant_voice(text: str) -> str | None:
    """Return the words, in lower case, in which a model speaks as an assistant or declines its task."""
    simplified = " ".join(text.lower().replace("’", "'").split())
    # An NPC may report what a machine said. A text that is all one quotation reports nothing.
    own_words = _QUOTED_SPEECH.sub("…", simplified)
    if not any(character.isalpha() for character in own_words):
        own_words = simplified
    unmistakable = _ASSISTANT.search(own_words)
    if unmistakable:
        return unmistakable[0]
    opening = _OPENING_REFUSAL.match(own_words) or _OPENING_OFFER.match(own_words)
    if opening is None:
        return None
    # An NPC might open in the same way, so the rest of the text decides.
    if _OFFER_TO_USER.search(own_words):
        return opening[0]
    if _NARRATION.search(own_words, opening.end()):
        return None
    is_whole_text = not any(character.isalpha() for character in own_words[opening.end() :])
    if is_whole_text or _TRADE_WORD.search(opening[0]) or _SERVICE_TALK.search(own_words):
        return opening[0]
    return None


def find_placeholder(text: str) -> str | None:
    """Return the first blank of a template that was left unfilled, such as `{{player_name}}`."""
    placeholder = _PLACEHOLDER.search(text)
    if placeholder is None:
        return None
    return placeholder[0]


class Junk(NamedTuple):
    """Why a text cannot be kept, in words for the model. `problem` follows the name of the text."""

    rule: str
    problem: str
    hint: str


def find_junk(text: str) -> Junk | None:
    """Return what is wrong with a text in which a model speaks for itself, or has left a template's blank."""
    voice = find_assistant_voice(text)
    if voice:
        problem = f"speaks as an assistant, and not from within the story: {quoted(voice)}"
        return Junk("out-of-character", problem, "Write only what the character remembers or feels.")
    placeholder = find_placeholder(text)
    if placeholder:
        problem = f"holds {quoted(placeholder)}, a placeholder that was never filled in"
        hint = "Write what it stands for. If you do not know a name, use words such as `the stranger`."
        return Junk("unfilled-placeholder", problem, hint)
    return None
