from datetime import date, datetime, time, timedelta, timezone

from _probe import probe

india = timezone(timedelta(hours=5, minutes=30), "IST")
moment = datetime(2024, 2, 29, 23, 59, 1, 500, india)
probe(
    lambda: (moment, str(moment), moment.astimezone(timezone.utc), moment.timestamp(), moment.timetz()),
    lambda: (moment + timedelta(days=366), moment - moment.replace(year=1), moment.isocalendar(), moment.ctime()),
    lambda: (f"{moment:%A %d %b %f %z %Z %%}", moment.isoformat(" ", "milliseconds"), moment.utctimetuple()),
    lambda: (timedelta(days=-1.5, microseconds=0.5), str(timedelta(hours=-1)), timedelta(1) / 7, timedelta(1) * 0.1),
    lambda: (divmod(timedelta(1), timedelta(hours=5)), timedelta(3) // 2, timedelta.max.total_seconds()),
    lambda: (date.fromisoformat("2020-W53-7"), datetime.fromisoformat("20200102T03:04:05.678Z"), time.fromisoformat("T0102")),
    lambda: (datetime.fromtimestamp(1e9 + 0.25), datetime(2001, 9, 9).timestamp(), date.fromordinal(730000)),
    lambda: datetime.strptime("2020-03-04 05", "%Y-%m-%d %H"),
    lambda: (moment == moment.date(), time(1, tzinfo=india) < time(1, tzinfo=timezone.utc), moment.__reduce_ex__(4)),
    lambda: moment < datetime(2024, 1, 1),
    lambda: moment < moment.date(),
    lambda: date(2023, 2, 29),
    lambda: date(2023, 2),
    lambda: date.max + timedelta(1),
    lambda: date.fromisoformat("2020-1-1"),
    lambda: time(24),
    lambda: timezone(timedelta(1)),
    lambda: timedelta("1"),
)
