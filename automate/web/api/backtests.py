from typing import Any

from django.http import HttpRequest
from ninja import Field, Router, Schema

from automate.web.api.workflows import find
from automate.workflows.backtest import MAX_RUNS, USUAL_RUNS, backtest

router = Router(tags=["workflows"])


class Reach(Schema, extra="forbid"):
    last: int = Field(USUAL_RUNS, ge=1, le=MAX_RUNS)


USUAL = Reach(last=USUAL_RUNS)


@router.post("/workflows/{slug}/backtest")
def backtest_draft(request: HttpRequest, slug: str, reach: Reach = USUAL) -> dict[str, Any]:
    """Replay the draft over the last real runs, calling nothing. `runs` lists those that would change."""
    return backtest(find(slug), reach.last)
