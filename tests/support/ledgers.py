"""Ledger entries for tests."""

import json

from lorelint.packs.agents.ledger.entries import content_hash, session_id

LEDGER = "world/memory/ledger/scribe_memory.jsonl"
REPORTS = "world/memory/reports"
NOON = "2026-03-02T12:00:00Z"
OUTCOME = {"result": "success", "confidence": 0.8}


def payload(**learnings):
    return {"outcome": OUTCOME, "learnings": learnings}


def day(number):
    return f"2026-01-{number:02}T08:00:00Z"


def full(at=NOON, **learnings):
    digest = content_hash(OUTCOME, learnings)
    added = {"session_id": session_id(at, digest), "content_hash": digest, "timestamp": at}
    return json.dumps(added | payload(**learnings), ensure_ascii=False) + "\n"


def short(at, learning):
    return json.dumps({"timestamp": at, "outcome": "partial", "learning": learning}) + "\n"
