"""`make bench ARGS="throughput"` runs some of the benchmarks; each is a module here with `measure(folder)`."""

import importlib
import json
import sys
import tempfile
from pathlib import Path

modules = sorted(
    path.stem for path in Path(__file__).parent.glob("[!_]*.py") if "\ndef measure(folder" in path.read_text()
)
for name in sys.argv[1:] or modules:
    print(f"# {name}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for figures in importlib.import_module(f"tests.benchmarks.{name}").measure(Path(folder)):
            print(json.dumps(figures), flush=True)
