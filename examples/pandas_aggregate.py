"""Totals the last quarter's sales by region.

./belljar run --project demo examples/pandas_aggregate.py
"""

import pandas as pd

sales = pd.read_csv("data/sales.csv")
totals = sales[sales["quarter"] == "Q4"].groupby("region")["amount"].sum()
totals.to_csv("data/q4_by_region.csv")
print(totals.to_string())
