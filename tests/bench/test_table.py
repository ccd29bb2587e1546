import os
import subprocess
import sys

from benchmarks.table import RATE, SECONDS, Row
from tests.support import ROOT


def test_a_ratio_above_one_is_in_our_favour_for_rates_and_costs_alike():
    assert Row("", "", 30, RATE, "", 10).ratio == Row("", "", 10, SECONDS, "", 30).ratio == 3


def test_missing_data_and_programs_are_rows_of_the_table(tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks", "stores", "cluster"],
        cwd=ROOT,
        env=os.environ | {"EUROSENT_TEST_DATA": str(tmp_path), "PATH": str(tmp_path), "CI": ""},
        capture_output=True,
        text=True,
        check=True,
    )
    *_, stores, cluster = done.stdout.splitlines()
    assert "not run: the reference data has no" in stores
    assert "not run: Java is not installed" in cluster
