"""Cron expressions, read in the machine's time zone."""

from datetime import UTC, datetime

from cronsim import CronSim, CronSimError

_ALIASES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def check_cron(expression: str) -> str:
    try:
        next(CronSim(_expanded(expression), datetime(2000, 1, 1, tzinfo=UTC)))
    except (CronSimError, StopIteration) as error:
        raise ValueError(
            f"`{expression}` is not a cron expression ({str(error).lower() or 'it never comes'}). "
            "Write minute, hour, day, month and weekday, as in `30 6 * * mon-fri`, or `@daily`"
        ) from None
    return expression


def latest(expression: str, now: float) -> datetime | None:
    """The expression's latest time up to now.

    A fixed hour is read from the wall clock, so it occurs once on the day that the clocks change.
    An expression for every hour also uses the UTC offset, so it continues through a repeated hour.
    """
    expression = _expanded(expression)
    moment = datetime.fromtimestamp(int(now)).replace(microsecond=1)
    if expression.split()[-4].startswith("*"):
        moment = moment.astimezone()
    return next(CronSim(expression, moment, reverse=True), None)


def format_time(time: datetime) -> str:
    time = time.astimezone(UTC) if time.tzinfo else time
    return time.isoformat(timespec="seconds" if time.second else "minutes").replace("+00:00", "Z")


def _expanded(expression: str) -> str:
    return _ALIASES.get(expression.strip().lower(), expression)
