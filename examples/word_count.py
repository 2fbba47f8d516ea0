"""A tool on the standard library, as one file that needs no Python: `nilpy build examples/word_count.py`."""

import argparse
import json
import re
from collections import Counter
from pathlib import Path

parser = argparse.ArgumentParser(description="Lists the commonest words in some files.")
parser.add_argument("files", nargs="*", type=Path, default=[Path(__file__)])
parser.add_argument("--top", type=int, default=10)
options = parser.parse_args()

words = Counter()
for file in options.files:
    words.update(re.findall(r"[^\W\d_]+", file.read_text().casefold()))
print(json.dumps(dict(words.most_common(options.top)), indent=2, ensure_ascii=False))
