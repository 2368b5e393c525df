USER = {"id": 5012, "login": "example-user"}
LABEL = {"id": 208045946, "name": "bug", "color": "d73a4a"}
ISSUE = {
    "id": 2890417733,
    "number": 481,
    "title": "The March invoice is missing",
    "body": "It is not in the list of invoices.",
    "state": "open",
    "html_url": "https://github.com/example/shop/issues/481",
    "user": USER,
    "labels": [LABEL],
    "assignees": [USER],
    "created_at": "2026-03-02T09:00:00Z",
}
PULL_REQUEST = ISSUE | {
    "title": "List the March invoice",
    "html_url": "https://github.com/example/shop/pull/481",
    "draft": False,
    "head": {"ref": "march-invoice"},
    "base": {"ref": "main"},
}
COMMENT = {
    "id": 2691530118,
    "body": "Thank you, we are looking into it.",
    "html_url": "https://github.com/example/shop/issues/481#issuecomment-2691530118",
    "user": USER,
    "created_at": "2026-03-02T09:05:00Z",
}
EVENT = {
    "event": "issues",
    "action": "opened",
    "issue": ISSUE,
    "repository": {"full_name": "example/shop"},
    "sender": USER,
}
