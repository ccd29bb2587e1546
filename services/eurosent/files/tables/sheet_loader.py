"""Run as a program: a workbook on standard input, its pickled sheets on standard output.

The library holds a sheet as a full rectangle with a copy of each shared text, so a small file
can ask for any amount of memory, and a failed request aborts the process. Hence a process of its
own, with a cap. Arguments: the bytes and the CPU seconds that it may use, and the sheet wanted.
"""

import io
import pickle
import sys
from contextlib import suppress
from typing import Any

from python_calamine import CalamineWorkbook

from eurosent.files.values.labels import plain_name

# A sheet's rows that are not empty, and their numbers.
Sheet = tuple[list[list[Any]], list[int]]


def _cap(memory: int, seconds: int) -> None:
    with suppress(ImportError):  # Windows has no such caps
        import resource

        caps = {resource.RLIMIT_DATA: memory, resource.RLIMIT_CPU: seconds, resource.RLIMIT_CORE: 0}
        for kind, most in caps.items():
            with suppress(ValueError, OSError):
                inherited = resource.getrlimit(kind)[0]
                resource.setrlimit(kind, (most if inherited < 0 else min(most, inherited),) * 2)


def _sheet(workbook: CalamineWorkbook, name: str) -> Sheet:
    rows, numbers = [], []
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    if sheet.start:
        margin = [""] * sheet.start[1]  # so that a column's number is the one that people see
        for number, row in enumerate(sheet.iter_rows(), 1):
            if row.count("") < len(row):
                rows.append(margin + row if margin else row)
                numbers.append(number)
    return rows, numbers


def main() -> None:
    _cap(*map(int, sys.argv[1:3]))
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    names, wanted = workbook.sheet_names, sys.argv[3:]
    sheets = {name: _sheet(workbook, name) for name in names if wanted in ([], [plain_name(name)])}
    sys.stdout.buffer.write(pickle.dumps((names, sheets)))


if __name__ == "__main__":
    main()
