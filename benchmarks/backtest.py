"""`backtest` of Reuters headlines against the Euro Stoxx 50, and `openmetrics` of its result."""

import gzip
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import inputs
from benchmarks.peers import replay as replay_peer
from benchmarks.table import command_rows, need_data, peer_script, scaled
from tests.support import SHARED


def rows():
    market = need_data(SHARED / "data/markets/^STOXX50E.csv")
    headlines = gzip.decompress(inputs.stream_file(inputs.STREAMS[-1]).read_bytes())
    with TemporaryDirectory() as scratch:
        model, archive, out, other = (Path(scratch, name) for name in ("m", "a.jsonl", "b", "c"))
        replay_peer.train(model, need_data(SHARED / "data/labelled/eurozone-train.csv.gz"))
        for size in 10_000, max(scaled(100_000), 10_000):
            archive.write_bytes(b"\n".join(headlines.splitlines()[-size:]))
            script = peer_script("backtest", "backtest", model, archive, market, other)
            yield from command_rows(
                ("backtest", archive, "--market", market, "--out", out),
                f"{size:,} headlines",
                {"pandas, scikit-learn and statsmodels": script},
            )
            script = peer_script("backtest", "openmetrics", out / "counts.csv", other / "om")
            arguments = "openmetrics", out, "--step", "24h"
            yield from command_rows(arguments, "their counts", {"pandas": script})
