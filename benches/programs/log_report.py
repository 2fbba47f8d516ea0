"""Writes a web server's log, parses it by hand and with a pattern, and reports on it."""
import json
import re
from collections import Counter, namedtuple

Request = namedtuple("Request", "address minute method path status size")
PATTERN = re.compile(r'(\S+) \[(\d+):(\d+):\d+\] "(\w+) (\S+)" (\d{3}) (\d+)')
PATHS = ["/", "/login", "/api/items", "/api/items/{}", "/static/app{}.js", "/search?q=term{}&page=2"]


def lines(count):
    state = 12345
    for second in range(count):
        state = (state * 1103515245 + 12345) & 0x7FFFFFFF
        address = ".".join(str(state >> shift & 7) for shift in (4, 9, 14, 19))
        path = PATHS[state % 6].format(state % 53)
        method = "POST" if state % 11 == 0 else "GET"
        status = (200, 200, 200, 304, 404, 500)[(state >> 8) % 6]
        yield f'{address} [{second // 3600 % 24:02}:{second // 60 % 60:02}:{second % 60:02}] "{method} {path}" {status} {state % 9000}'


def parse(line):
    address, stamp, method, path, status, size = line.split()
    hour, minute, _ = stamp.strip("[]").split(":")
    return Request(address, int(hour) * 60 + int(minute), method.lstrip('"'), path.rstrip('"'), int(status), int(size))


def main():
    log = list(lines(300_000))
    requests = [parse(line) for line in log]
    print(sum(int(match.group(7)) for match in map(PATTERN.match, log) if match.group(6) == "200"))
    sections = {}
    for request in requests:
        section = request.path.partition("?")[0].split("/")[1] or "home"
        totals = sections.setdefault(section, {"hits": 0, "bytes": 0, "errors": 0})
        totals["hits"] += 1
        totals["bytes"] += request.size
        if request.status >= 400:
            totals["errors"] += 1
    print(json.dumps(sections, sort_keys=True))
    print(Counter(request.address for request in requests).most_common(3))
    ordered = sorted(requests, key=lambda request: (request.minute, -request.size))
    print(ordered[0], len(json.loads(json.dumps([request._asdict() for request in ordered[:50_000]]))))


main()
