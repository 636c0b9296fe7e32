"""What every suite shares: its options, and Markdown tables that are also kept as JSON."""

import argparse
import json
import re
import sys
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

Cell: TypeAlias = str | float | None
Row: TypeAlias = dict[str, Cell]
OK, UNCHECKED, WRONG, FAILED = "ok", "unchecked", "WRONG", "FAILED"


def suite_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--only", metavar="REGEX", default="", help="the rows to run, found in 'table: workload'"
    )
    parser.add_argument("--json", metavar="FILE", type=Path, help="also write the tables here")
    parser.add_argument(
        "--shrink", metavar="N", type=int, default=1, help="divide each axis by N, for a trial"
    )
    return parser


@cache
def print_once(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def warn(who: str, error: Exception) -> None:
    print_once(f"{who}: {type(error).__name__}: {str(error).strip()[:300]}")


def cell_text(cell: Cell) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    return f"{cell:.0f}" if cell >= 100 else f"{cell:.3g}"


class Report:
    """Every table begins with the column Workload and ends with Verdict."""

    def __init__(self, arguments: argparse.Namespace, hardware: str) -> None:
        self.only = re.compile(arguments.only, re.IGNORECASE)
        self.path: Path | None = arguments.json
        self.hardware = hardware
        self.tables: dict[str, list[Row]] = {}
        print(hardware, flush=True)

    def wants(self, table: str, workload: object) -> bool:
        return bool(self.only.search(f"{table}: {workload}"))

    def add(self, table: str, workload: object, cells: Row, verdict: str) -> None:
        row: Row = {"Workload": str(workload), **cells, "Verdict": verdict}
        if table not in self.tables:
            print(f"\n### {table}\n\n| {' | '.join(row)} |\n|---|{'--:|' * len(cells)}---|")
        print(f"| {' | '.join(map(cell_text, row.values()))} |", flush=True)
        self.tables.setdefault(table, []).append(row)
        if self.path:  # after every row, so that an interrupted run keeps what it measured
            content: dict[str, Any] = {"hardware": self.hardware, "tables": self.tables}
            self.path.write_text(json.dumps(content, indent=1) + "\n")

    def exit_status(self) -> int:
        """Only a wrong or absent output is a failure, not a slow one."""
        verdicts = [row["Verdict"] for rows in self.tables.values() for row in rows]
        if not verdicts:
            print("--only matches no workload", file=sys.stderr)
            return 2
        return int(WRONG in verdicts or FAILED in verdicts)
