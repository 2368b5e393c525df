"""Jira's rich text is a tree of nodes. Plain text put into one stays plain, whatever markup it holds."""

from typing import Any


def document(text: str) -> dict[str, Any] | None:
    if not text:
        return None
    # Jira refuses an empty text node.
    lines = [[{"type": "text", "text": line}] if line else [] for line in text.splitlines()]
    return {"type": "doc", "version": 1, "content": [{"type": "paragraph", "content": line} for line in lines]}


def plain_text(node: Any) -> str:
    if not isinstance(node, dict):
        return node or ""
    if node.get("type") == "hardBreak":
        return "\n"
    if "content" not in node:
        attributes = node.get("attrs", {})
        return node.get("text") or attributes.get("text") or attributes.get("url") or ""
    separator = "" if node.get("type") in ("paragraph", "heading", "codeBlock", "taskItem") else "\n"
    return separator.join(map(plain_text, node["content"]))
