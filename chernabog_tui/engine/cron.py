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
        next(_times(expression, datetime(2000, 1, 1, tzinfo=UTC)))
    except (CronSimError, StopIteration) as error:
        raise ValueError(
            f"`{expression}` is not a cron expression ({str(error).lower() or 'it never comes'}). "
            "Write minute, hour, day, month and weekday, as in `30 6 * * mon-fri`, or `@daily`"
        ) from None
    return expression


def _times(expression: str, start: datetime, *, reverse: bool = False) -> CronSim:
    return CronSim(_ALIASES.get(expression.strip().lower(), expression), start, reverse)
