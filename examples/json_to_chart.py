"""Draws a bar chart from a JSON file.

./belljar run --project demo examples/json_to_chart.py
"""

import json
from pathlib import Path

import matplotlib.pyplot as plt

data = json.loads(Path("data/visits.json").read_text())
figure, axes = plt.subplots(figsize=(6, 4), layout="constrained")
axes.bar_label(axes.bar(list(data["visits"]), list(data["visits"].values())))
axes.set(title=data["title"], ylabel="Visits")
axes.spines[["top", "right"]].set_visible(False)

Path("charts").mkdir(exist_ok=True)
figure.savefig("charts/visits.png", dpi=150)
