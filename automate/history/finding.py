"""Which runs a filter means. Pages, the API and bulk jobs all ask here."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta
from itertools import chain, islice
from typing import Annotated, Any, Self
from urllib.parse import urlencode

from django.db import connection
from django.db.models import F, Func, IntegerField, Max, Min, Q, QuerySet
from django.db.models.expressions import RawSQL
from django.db.models.functions import Lower
from django.utils import timezone
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from automate.core.errors import InvalidInput
from automate.core.times import parse_duration, parse_time
from automate.history import blocks, search
from automate.models import Failure, Mode, Run, RunStatus, Tally, Workflow
from automate.models.runs import UNFINISHED

HOUR = timedelta(hours=1)
LONGEST_PERIOD = timedelta(days=36_500)
Id = Annotated[int, Field(ge=1, lt=blocks.NO_END)]
Text = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]


class RunFilter(BaseModel):
    model_config = ConfigDict(frozen=True, str_strip_whitespace=True, use_enum_values=True)

    workflow: Text = Field(default="", description="A slug.")
    status: RunStatus | None = None
    mode: Mode | None = None
    q: str = Field(
        default="", max_length=500, description="Words that are all in the trigger data, in any letter case."
    )
    since: Text = Field(default="", description="A time, or how long ago, such as 24h.")
    until: Text = Field(default="", description="A time, or how long ago.")
    connection: Text = Field(default="", description="Runs that failed at a step that uses this connection.")
    cause: Id | None = Field(default=None, description="Runs that failed in this way.")
    before: Id | None = Field(default=None, description="Runs with a lower id.")

    @field_validator("status", "mode", "cause", "before", mode="before")
    @classmethod
    def _any_case_or_blank(cls, value: Any) -> Any:
        return (value.strip().lower() or None) if isinstance(value, str) else value

    @classmethod
    def read(cls, values: Mapping[str, Any]) -> Self:
        try:
            return cls(**{name: values[name] for name in cls.model_fields if name in values})
        except ValidationError as error:
            raise InvalidInput("\n".join(f"{fault['loc'][0]}: {fault['msg']}." for fault in error.errors())) from None

    def times(self) -> tuple[datetime | None, datetime | None]:
        return _moment(self.since), _moment(self.until)

    def query(self, **changes: Any) -> str:
        return urlencode({name: value for name, value in (dict(self) | changes).items() if value})


class Found:
    """The runs that match. Unfinished ones are few and found by their status; ended ones are in the tallies."""

    def __init__(self, wanted: RunFilter, statuses: tuple[str, ...] = tuple(RunStatus.values)) -> None:
        self._wanted = wanted
        self._statuses = [status for status in statuses if wanted.status in (None, status)]
        self._since, self._until = wanted.times()
        self._terms = search.terms_of(wanted.q)
        self._by_failure = bool(wanted.cause or wanted.connection)
        self._same: dict[str, Any] = {"mode": wanted.mode} if wanted.mode else {}
        if wanted.workflow:
            self._same["workflow"] = (
                Workflow.objects.filter(slug=wanted.workflow).values_list("pk", flat=True).first() or -1
            )

    def ids(self, limit: int | None = None, offset: int = 0) -> list[int]:
        """Newest first."""
        end = None if limit is None else offset + limit
        if self._terms:
            return list(islice(chain.from_iterable(self._searched()), offset, end))
        # Unfinished first, so that a run that ends meanwhile is seen twice rather than never.
        ids = {run_id for part in self._parts() for run_id in part.values_list("pk", flat=True)[:end]}
        return sorted(ids, reverse=True)[offset:end]

    def count(self) -> int:
        if self._terms:
            return sum(map(len, self._searched()))
        if self._by_failure:
            return self._failed().count()
        # In one statement, which sees each run either as unfinished or in a tally.
        first, *others = self._counts()
        return sum(int(count or 0) for count in first.union(*others, all=True))

    def _parts(self) -> Iterator[QuerySet[Run]]:
        if self._by_failure:
            yield self._failed()
            return
        for status in self._statuses:
            if status in UNFINISHED:
                yield self._with(status)
        for status, first_id, last_id in self._ranges(self._tallies()):
            yield self._with(status, pk__range=(first_id, last_id))

    def _counts(self) -> Iterator[QuerySet[Any]]:
        def total(rows: QuerySet[Any], function: str = "COUNT", column: str = "pk") -> QuerySet[Any]:
            return rows.order_by().values_list(Func(column, function=function, output_field=IntegerField()), flat=True)

        # A tally that the filter cuts through is of no use, so the runs of those hours are counted one by one.
        cut_hours = {_hour(edge) for edge in (self._since, self._until) if edge and edge != _hour(edge)}
        if before := self._wanted.before:
            cut_hours |= set(self._tallies().filter(last_id__gte=before).values_list("hour", flat=True))
        yield total(self._tallies().exclude(hour__in=cut_hours), "SUM", "runs")
        yield from (total(self._with(status)) for status in self._statuses if status in UNFINISHED)
        for hour in cut_hours:
            for status, first_id, last_id in self._ranges(self._tallies().filter(hour=hour)):
                yield total(
                    self._with(status, pk__range=(first_id, last_id)).filter(
                        created_at__gte=hour, created_at__lt=hour + HOUR
                    )
                )

    def _searched(self) -> Iterator[list[int]]:
        only_words = self._wanted == RunFilter(q=self._wanted.q) and self._statuses == RunStatus.values
        for ids in search.matching_ids(self._terms, highest=self._wanted.before or blocks.NO_END):
            yield ids if only_words else list(self._among(ids).values_list("pk", flat=True))

    def _among(self, ids: list[int]) -> QuerySet[Run]:
        # As one parameter: the ORM would take far longer to prepare each id than the database takes to check it.
        rows = "SELECT unnest(%s::bigint[])" if connection.vendor == "postgresql" else "SELECT value FROM json_each(%s)"
        listed = RawSQL(rows, [ids if connection.vendor == "postgresql" else str(ids)])
        runs = self._runs(pk__in=listed).filter(self._has_a_wanted_status())
        return runs.filter(pk__in=self._failures().filter(run__range=(ids[-1], ids[0]))) if self._by_failure else runs

    def _with(self, status: str, **more: Any) -> QuerySet[Run]:
        """By the index on status, or on workflow and status, which gives them in order."""
        if self._wanted.mode not in (None, Mode.LIVE):
            return self._runs(**more).alias(outcome=Lower("status")).filter(outcome=status)
        return self._runs(status=status, **more, **self._same)

    def _failed(self) -> QuerySet[Run]:
        return self._runs(pk__in=self._failures()).filter(self._has_a_wanted_status())

    def _has_a_wanted_status(self) -> Q:
        """By the others, since an index on status would be the slow way to a few known runs."""
        return ~Q(status__in=[other for other in RunStatus.values if other not in self._statuses])

    def _failures(self) -> QuerySet[Failure, Any]:
        causes = {"cause": self._wanted.cause, "cause__connection": self._wanted.connection}
        return Failure.objects.filter(**{name: value for name, value in causes.items() if value}).values("run")

    def _runs(self, **more: Any) -> QuerySet[Run]:
        bounds = {"created_at__gte": self._since, "created_at__lt": self._until, "pk__lt": self._wanted.before}
        runs = Run.objects.filter(**more, **{name: value for name, value in bounds.items() if value})
        if mode := self._wanted.mode:
            runs = runs.filter(mode=mode) if mode == Mode.LIVE else runs.filter(pk__in=_trials(mode))
        if self._wanted.workflow:
            # As a sum, so that SQLite does not walk through the workflow's whole history in search of a few runs.
            runs = runs.alias(of=F("workflow_id") + 0).filter(of=self._same["workflow"])
        return runs

    def _tallies(self) -> QuerySet[Tally]:
        bounds = {
            "hour__gte": self._since and _hour(self._since),
            "hour__lt": self._until,
            "first_id__lt": self._wanted.before,
        }
        return Tally.objects.filter(
            status__in=self._statuses, **self._same, **{name: value for name, value in bounds.items() if value}
        )

    @staticmethod
    def _ranges(tallies: QuerySet[Tally]) -> list[tuple[str, int, int]]:
        return list(tallies.values_list("status").annotate(Min("first_id"), Max("last_id")))


def _trials(mode: str) -> QuerySet[Run, Any]:
    return Run.objects.filter(mode=mode, mode__gt=Mode.LIVE).order_by().values("pk")


def _hour(moment: datetime) -> datetime:
    return moment.replace(minute=0, second=0, microsecond=0)


def _moment(text: str) -> datetime | None:
    if not text:
        return None
    now = timezone.now()
    try:
        if text.isdigit():
            raise InvalidInput("A bare number is a Unix time.")
        moment = now - timedelta(seconds=min(parse_duration(text), LONGEST_PERIOD.total_seconds()))
    except InvalidInput:
        moment = parse_time(text, "UTC")
    return min(max(moment, now - LONGEST_PERIOD), now + LONGEST_PERIOD).astimezone(UTC)
