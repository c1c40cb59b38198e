"""Whatever a file holds or is called, it stays text in every format."""

import json
import re
import unicodedata
from html import unescape
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from lorelint.model import Finding, Report, Severity
from lorelint.report import Context, render, step_summary
from lorelint.report.plain import encodable, printable
from lorelint.wording import quoted

AWKWARD = [
    *"\n\r\t\x00\x1b\x85\u2028\u202e\udcff\ud800\uffff`|\\ %,:\"'<&*_{}字\u0301",
    *["\x1b[2J", "::error::", "##[error]", "%0A", "[/bold]", "[a](b)", "<img src=x>", "]]>", "&amp;", "``"],
]
TEXT = st.lists(st.sampled_from(AWKWARD) | st.characters(), min_size=1, max_size=8).map("".join)
FINDINGS = st.builds(
    Finding,
    path=TEXT,
    line=st.just(2),
    column=st.integers(1, 9),
    rule=st.just("some-rule"),
    severity=st.sampled_from([Severity.ERROR, Severity.WARNING, Severity.NOTE]),
    end_line=st.integers(2, 3),
    end_column=st.integers(9, 20),
    message=TEXT,
    hint=TEXT,
    field=TEXT,
    fix=st.none(),
    excerpt=TEXT,
    offending=TEXT,
)
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)


def harmless(text):
    kinds = {unicodedata.category(character) for character in text}
    return not kinds & {"Cc", "Cs", "Zl", "Zp"} and "\u202e" not in text and "##[" not in text


def show(format, finding, **context):
    return render(Report(1, (finding,)), format, Context({}, **context))


def lines(format, finding):
    found = show(format, finding).removesuffix("\n").split("\n")
    assert all(map(harmless, found))
    return found


def data(format, finding):
    loaded = json.loads(show(format, finding).encode())
    # Encoding fails on a lone surrogate, as a strict reader would.
    assert json.dumps(loaded, ensure_ascii=False).encode()
    return loaded


@seeded
@given(TEXT)
def test_printable(text):
    assert harmless(printable(text))
    assert printable(printable(text)) == printable(text)


@pytest.mark.slow
@seeded
@given(FINDINGS)
def test_text(finding):
    title, place, _, source, carets, hint, blank, *_ = lines("text", finding)
    assert title.endswith(f"]: {printable(finding.message)}")
    assert place == f" --> {printable(finding.path)}:2:{finding.column}"
    assert source.startswith("2 | ")
    assert re.fullmatch(r"  \| +\^+", carets)
    assert (hint, blank) == (f"  = {printable(finding.hint)}", "")


@pytest.mark.slow
@seeded
@given(FINDINGS)
def test_colour_adds_only_colour(finding):
    coloured = show("text", finding, color=True)
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == show("text", finding) != coloured


@pytest.mark.slow
@seeded
@given(FINDINGS)
def test_concise(finding):
    [line] = lines("concise", finding)
    assert line.endswith(f" some-rule {printable(finding.message)}")
    assert not line.lstrip().startswith("::")


@pytest.mark.slow
@seeded
@given(FINDINGS)
def test_github(finding):
    [line] = lines("github", finding)
    _, command, message = line.split("::", 2)
    properties = dict(pair.split("=", 1) for pair in command.split(" ", 1)[1].split(","))
    assert set(properties) - {"col", "endColumn"} == {"file", "line", "endLine", "title"}
    assert printable(unquote(properties["file"])) == printable(finding.path)
    assert unquote(message).endswith(f"{printable(finding.message)}\n{printable(finding.hint)}")


@seeded
@given(FINDINGS)
def test_json(finding):
    [entry] = data("json", finding)["findings"]
    for key in ("path", "message", "hint", "field"):
        assert entry[key] == encodable(getattr(finding, key))


@pytest.mark.slow
@seeded
@given(FINDINGS)
def test_sarif(finding):
    [result] = data("sarif", finding)["runs"][0]["results"]
    uri = result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
    assert re.fullmatch(r"([A-Za-z0-9_.~/-]|%[0-9A-F]{2})+", uri)
    assert encodable(unquote(uri, errors="surrogateescape")) == encodable(finding.path)
    text = result["message"]["text"]
    assert all(map(harmless, text.split("\n")))
    assert not re.search(r"[{}]|\]\(", re.sub(r"\{\{|\}\}|\\[\\\[\]]", " ", text))


@pytest.mark.slow
@seeded
@given(FINDINGS)
def test_gitlab(finding):
    [issue] = data("gitlab", finding)
    assert issue["description"] == f"{printable(finding.message)} — {printable(finding.hint)}"
    assert issue["location"]["path"] == encodable(finding.path)


@pytest.mark.slow
@seeded
@given(FINDINGS)
def test_junit(finding):
    [[case]] = ElementTree.fromstring(show("junit", finding).encode())
    [outcome] = case
    assert (case.get("file"), len(outcome)) == (printable(finding.path), 0)
    assert outcome.text.endswith(f"{printable(finding.message)}\n{printable(finding.hint)}")


@pytest.mark.slow
@seeded
@given(FINDINGS)
def test_step_summary(finding):
    page = step_summary(Report(1, (finding,)), Context({})).encode().decode()
    html = MarkdownIt().enable(["table", "strikethrough"]).render(page)
    cells = re.findall("<td>(.*)</td>", html.rpartition("<tbody>")[2])
    *_, where, what = (unescape(re.sub("</?code>", "", cell)) for cell in cells)
    assert re.findall(r"<(?!/?code>)[^>]*>", "".join(cells)) == ["<br>"]
    assert where == f"{printable(finding.path)}:2:{finding.column}"
    expected = f"{printable(finding.message)}<br>{printable(finding.hint)}"
    assert what.replace("`", "").strip() == expected.replace("`", "").strip()


@pytest.mark.slow
@seeded
@given(FINDINGS, *[st.lists(st.sampled_from(["`", "``", " ", "|", "a", "*b*"]), min_size=1).map("".join)] * 2)
def test_a_quotation_is_one_code_span_in_the_step_summary(finding, old, new):
    message = f"Ma`ra said {quoted(old, 999)}, and now {quoted(new, 999)}"
    page = step_summary(Report(1, (finding._replace(message=message, hint=None),)), Context({}))
    *_, cell = (token for token in MarkdownIt().enable("table").parse(page) if token.type == "inline")
    assert [token.content for token in cell.children if token.type == "code_inline"] == [old, new]
