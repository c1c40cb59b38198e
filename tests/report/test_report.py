"""Each format says what its reader expects."""

import gzip
import json
import random
import re
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from lorelint.model import Finding, LoreError, Report, Severity
from lorelint.report import FORMATS, Context, render, step_summary
from lorelint.report.plain import printable

RULES = {"lost-ref": "A reference names nothing.\n\nIt must name a memory.", "terse": "A body is short."}
ERROR = Finding(
    path="world/soul.md",
    line=41,
    column=8,
    rule="lost-ref",
    severity=Severity.ERROR,
    end_line=41,
    end_column=14,
    message="Mira has no memory named `helpd`",
    hint="Did you mean `helped`?",
    field="wounds[0].ref",
    fix="safe",
    excerpt="- ref: 'hlpd' # why",
    offending="hlpd",
)
WARNING = Finding("world/a.md", 1, 1, 3, 2, "terse", Severity.WARNING, "One sentence")
NOTE = WARNING._replace(severity=Severity.NOTE, message="Amended: typo", hint="Was `teh`, is `the`.")


def report(*findings):
    return Report(14, findings)


def show(format, *findings, **context):
    return render(report(*findings), format, Context(RULES, **context))


def summary(*findings, **context):
    return step_summary(report(*findings), Context(RULES, **context))


def source_and_carets(excerpt, column, end_column, end_line=41):
    finding = ERROR._replace(excerpt=excerpt, column=column, end_column=end_column, end_line=end_line)
    return tuple(line[len("41 | ") :] for line in show("text", finding).split("\n")[3:5])


def fingerprints(*findings, **context):
    gitlab = [issue["fingerprint"] for issue in json.loads(show("gitlab", *findings, **context))]
    results = json.loads(show("sarif", *findings, **context))["runs"][0]["results"]
    assert gitlab == [result["partialFingerprints"]["lorelint/v1"] for result in results]
    assert gitlab == [result["partialFingerprints"]["primaryLocationLineHash"] for result in results]
    return gitlab


def test_text():
    expected = """\
warning[terse]: One sentence
 --> world/a.md:1:1

error[lost-ref]: Mira has no memory named `helpd`
  --> world/soul.md:41:8
   |
41 | - ref: 'hlpd' # why
   |        ^^^^^^
   = Did you mean `helped`?
   = `lorelint fix` can mend this.

Checked 14 files: 1 error and 1 warning.

  1 error    lost-ref (in 1 file; 1 fixable)
             A reference names nothing.
  1 warning  terse (in 1 file)
             A body is short.

Run `lorelint fix` to mend 1 of these.
`lorelint rules NAME` explains a rule: try `lorelint rules lost-ref`.
"""
    assert show("text", WARNING, ERROR, prefix="game/") == expected


def test_a_clean_run():
    assert show("text") == "Checked 14 files: no problems.\n"
    assert show("concise") == show("github") == ""
    assert json.loads(show("json")) == {"version": 1, "files": 14, "findings": []}
    assert json.loads(show("gitlab")) == json.loads(show("sarif"))["runs"][0]["results"] == []
    assert [len(case) for case in ElementTree.fromstring(show("junit")).iter("testcase")] == [0]
    assert "no problems" in summary()


def test_an_unknown_format_is_refused():
    with pytest.raises(LoreError, match="junit"):
        show("plain")


def test_the_summary_counts_by_rule_with_errors_first():
    errors = [ERROR._replace(path=f"{n % 2}.md", fix=fix) for n, fix in enumerate(["safe", "unsafe", None])]
    text = show("text", *[WARNING] * 1200, *errors)
    assert re.findall(r"^  \d.*", text, re.MULTILINE) == [
        "  3 errors        lost-ref (in 2 files; 1 fixable, 1 fixable with --unsafe)",
        "  1,200 warnings  terse (in 1 file)",
    ]
    assert "= `lorelint fix --unsafe` can mend this" in text
    assert "Run `lorelint fix --unsafe` to mend 1 more" in text


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("findings", [[NOTE], [WARNING], [ERROR], [WARNING, ERROR]])
def test_every_verdict_agrees_with_the_exit_code(findings, strict):
    passed = report(*findings).passed(strict)
    for text in (show("text", *findings, strict=strict), summary(*findings, strict=strict)):
        assert ("The check passed" in text) == passed
        assert ("because of `--strict`" in text) == (strict and WARNING in findings)
    junit = ElementTree.fromstring(show("junit", *findings, strict=strict))
    failures = (ERROR in findings) + (strict and WARNING in findings)
    assert len(junit.findall(".//failure")) == int(junit.get("failures")) == failures


@pytest.mark.parametrize(
    ("before", "cells"),
    [
        ("\t", 4),
        ("漢字", 4),
        ("🔥", 2),
        ("e\u0301", 1),
        ("❤\ufe0f", 2),
        ("👍🏽", 2),
        ("👩\u200d🌾", 2),
        ("\u1112\u1161\u11ab", 2),
        ("ที่", 1),
        ("\x1b", 4),
    ],
)
def test_carets_count_cells(before, cells):
    _, carets = source_and_carets(f"{before}字x.", len(before) + 1, len(before) + 3)
    assert carets == " " * cells + "^^^"


@pytest.mark.parametrize(
    ("column", "end_column", "end_line", "carets"),
    [(3, 1, 45, "  ^^^^"), (3, 3, 41, "  ^"), (7, 8, 41, "      ^"), (99, 120, 41, "      ^")],
)
def test_spans_at_the_edges(column, end_column, end_line, carets):
    assert source_and_carets("abcdef", column, end_column, end_line) == ("abcdef", carets)


@pytest.mark.parametrize("at", [0, 50, 97, 98, 500_000, 999_990, 1_000_000])
def test_a_long_line_is_shown_around_the_span(at):
    source, carets = source_and_carets("." * at + "BAD" + "." * (1_000_000 - at), at + 1, at + 4)
    assert len(source) <= 102
    assert carets == " " * source.index("BAD") + "^^^"
    assert (source.startswith("…"), source.endswith("…")) == (at >= 97, at < 999_990)


def test_a_long_wide_span_fits_the_screen():
    assert source_and_carets("字" * 5000, 1, 5001) == ("字" * 50 + "…", "^" * 100)


def test_rich_is_loaded_only_for_colour():
    script = """
import sys
from lorelint.model import Report
from lorelint.report import FORMATS, Context, render
for format in FORMATS:
    render(Report(1, ()), format, Context({}))
print("rich" in sys.modules, "\\x1b[" in render(Report(1, ()), "text", Context({}, color=True)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False True\n"


@pytest.mark.parametrize("format", FORMATS[1:])
def test_only_text_has_colour(format):
    assert show(format, ERROR, color=True) == show(format, ERROR)


def test_concise():
    assert show("concise", ERROR) == "world/soul.md:41:8: error lost-ref Mira has no memory named `helpd`\n"


def test_json():
    expected = {key: value for key, value in ERROR._asdict().items() if key not in ("excerpt", "offending")}
    error, warning = json.loads(show("json", ERROR, WARNING, prefix="game/"))["findings"]
    assert error == expected
    assert (warning["field"], warning["hint"], warning["fix"]) == (None, None, None)


def test_github():
    findings = (ERROR._replace(path="a,b:%.md", fix=None), WARNING, NOTE._replace(hint=None))
    assert show("github", *findings, prefix="g/").splitlines() == [
        "::error file=g/a%2Cb%3A%25.md,line=41,endLine=41,col=8,endColumn=14,title=lost-ref"
        "::g/a,b:%25.md:41:8: Mira has no memory named `helpd`%0ADid you mean `helped`?",
        "::warning file=g/world/a.md,line=1,endLine=3,title=terse::g/world/a.md:1:1: One sentence",
        "::notice file=g/world/a.md,line=1,endLine=3,title=terse::g/world/a.md:1:1: Amended: typo",
    ]


def test_sarif():
    finding = ERROR._replace(path="a b#é\udcff.md", message="{0} [go](1)", hint=None, fix=None)
    context = Context({"lost-ref": "Short.\n\n" + "Long. " * 400}, prefix="game/")
    [run] = json.loads(render(report(finding, NOTE), "sarif", context))["runs"]
    assert run["columnKind"] == "unicodeCodePoints"
    lost, undocumented = run["tool"]["driver"]["rules"]
    assert (lost["id"], lost["shortDescription"]["text"]) == ("lost-ref", "Short.")
    assert len(lost["fullDescription"]["text"]) == 1024 < len(lost["help"]["text"])
    assert undocumented["shortDescription"]["text"] == "terse"
    assert [result["level"] for result in run["results"]] == ["error", "note"]
    assert run["results"][0]["message"] == {"text": r"{{0}} \[go\](1)"}
    assert run["results"][0]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "game/a%20b%23%C3%A9%FF.md"},
        "region": {"startLine": 41, "startColumn": 8, "endLine": 41, "endColumn": 14},
    }


@pytest.mark.slow
def test_sarif_keeps_the_gravest_results_that_code_scanning_takes():
    [run] = json.loads(show("sarif", NOTE, *[WARNING] * 25_000, ERROR))["runs"]
    assert [result["level"] for result in run["results"]] == ["warning"] * 24_999 + ["error"]
    assert run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"].startswith("2 more")


@pytest.mark.slow
def test_sarif_stays_within_the_size_of_an_upload():
    noise = random.Random(1)
    log = show("sarif", *(WARNING._replace(message=noise.randbytes(2500).hex()) for _ in range(5000)))
    assert 8_000_000 < len(gzip.compress(log.encode())) < 10_000_000


def test_a_long_annotation_keeps_its_place_and_its_advice():
    message = show("github", ERROR._replace(message="long " * 2000)).split("::")[2].replace("%0A", "\n")
    assert len(message.rstrip()) == 4096
    assert message.startswith("world/soul.md:41:8") and ERROR.hint in message


def test_a_shortened_quotation_stays_code_in_the_step_summary():
    page = summary(ERROR._replace(message=f"was `{'a' * 2000}` and is `b`"))
    assert re.search(r"was `a+`…`a+` and is `b`", page)


def test_gitlab():
    issues = json.loads(show("gitlab", ERROR, WARNING, NOTE, prefix="game/"))
    assert [issue["severity"] for issue in issues] == ["major", "minor", "info"]
    assert issues[0]["check_name"] == "lost-ref"
    assert issues[0]["description"].startswith(f"{ERROR.message} — {ERROR.hint}")
    assert issues[0]["location"] == {"path": "game/world/soul.md", "lines": {"begin": 41, "end": 41}}


def test_fingerprints_survive_moves_and_tell_repeats_apart():
    moved = ERROR._replace(line=90, end_line=90, column=2, field="wounds[12].ref", message="Reworded")
    before = fingerprints(ERROR, ERROR)
    assert len(set(before)) == 2
    assert fingerprints(WARNING, moved, moved)[1:] == before


@pytest.mark.parametrize("part", ["rule", "path", "field", "offending"])
def test_another_fault_has_another_fingerprint(part):
    assert fingerprints(ERROR._replace(**{part: "other"})) != fingerprints(ERROR)


def test_two_worlds_in_one_repository_share_no_fingerprint():
    assert fingerprints(ERROR, prefix="a/") != fingerprints(ERROR, prefix="b/")


def test_junit_names_every_test_differently():
    root = ElementTree.fromstring(show("junit", WARNING, ERROR, ERROR, prefix="g/"))
    assert [(suite.get("name"), suite.get("tests"), suite.get("failures")) for suite in root] == [
        ("g/world/a.md", "1", "0"),
        ("g/world/soul.md", "2", "2"),
    ]
    assert [case.get("name") for case in root[1]] == ["lost-ref at 41:8", "lost-ref at 41:8 (2)"]
    assert "One sentence" in root.findtext(".//system-out")


def test_no_flood_crowds_notes_or_errors_out_of_the_step_summary():
    page = summary(*[WARNING] * 20_000, ERROR, NOTE)
    assert len(page.encode()) < 2**20
    assert "Was `teh`" in page
    assert "Mira has no memory" in page
    left = int(re.search(r"([\d,]+) more did not fit", page)[1].replace(",", ""))
    assert page.count("One sentence") + left == 20_000


@pytest.mark.slow
def test_long_notes_are_shortened_before_any_is_left_out():
    notes = [NOTE._replace(path=f"{n}.md", hint=f"Was {'🔥' * 30_000} is new") for n in range(200)]
    page = summary(*notes)
    assert len(page.encode()) < 2**20
    assert page.count("typo") == page.count("is new") == 200


@pytest.mark.slow
def test_the_step_summary_fits_whatever_the_findings():
    page = summary(*[NOTE._replace(hint="<" * 200)] * 5000, *[ERROR._replace(message="🔥" * 2000)] * 500)
    assert len(page.encode()) < 2**20
    assert page.count("more did not fit") == 2


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\nb\r\t\x00", r"a\nb\r\t\x00"),
        ("\x1b[2J\x9b", r"\x1b[2J\x9b"),
        ("\u202e\u2028\u200b\udcff", r"\u202e\u2028\u200b\udcff"),
        ("##[error]", r"##\x5berror]"),
    ],
)
def test_printable_shows_what_would_act_or_hide(text, shown):
    assert printable(text) == shown


@pytest.mark.parametrize("text", ["Åsa’s [b] C:\\new", "می\u200cروم", "👩\u200d🌾", "名\u3000前\xa0!"])
def test_printable_leaves_writing_alone(text):
    assert printable(text) == text
