"""Summarises each column of a CSV file with a header row.

./belljar run examples/csv_summary.py < data.csv
"""

import csv
import statistics
import sys
from collections import Counter


def summary(cells: list[str]) -> str:
    if not cells:
        return "no values"
    try:
        numbers = [float(cell) for cell in cells]
    except ValueError:
        counts = Counter(cells)
        value, count = counts.most_common(1)[0]
        return f"{len(counts)} distinct, most often {value} ({count})"
    return f"min {min(numbers):g}, median {statistics.median(numbers):g}, max {max(numbers):g}"


def main() -> None:
    # Spreadsheets begin the file with a byte-order mark.
    with open(sys.stdin.fileno(), encoding="utf-8-sig", newline="") as source:
        reader = csv.DictReader(source, restval="")
        rows = list(reader)
        columns = reader.fieldnames or sys.exit("The input is empty. Give a CSV file on stdin.")
    print(f"{len(rows)} rows")
    for column in columns:
        cells = [row[column] for row in rows if row[column].strip()]
        blanks = len(rows) - len(cells)
        print(f"{column}: {summary(cells)}" + (f", {blanks} blank" if blanks else ""))


if __name__ == "__main__":
    main()
