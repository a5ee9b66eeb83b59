#!/usr/bin/env bash
# Makes the files that the other project examples read.
#
#   mkdir demo && ./belljar run --project demo examples/sample_files.sh
set -euo pipefail

mkdir -p videos images data documents
ffmpeg -nostdin -v error -y -f lavfi -i testsrc=duration=3:size=320x240 -f lavfi -i sine=duration=3 \
  -pix_fmt yuv420p videos/clip.mp4
convert -size 1600x1200 gradient:gold-navy images/photo.jpg

cat >data/sales.csv <<'CSV'
quarter,region,amount
Q3,east,900
Q3,west,400
Q4,east,500
Q4,east,150
Q4,west,275
CSV

cat >data/visits.json <<'JSON'
{"title": "Visits by city", "visits": {"Lisboa": 420, "Αθήνα": 310, "Київ": 365, "東京": 580}}
JSON

python3 - <<'PYTHON'
from reportlab.pdfgen.canvas import Canvas

pdf = Canvas("documents/report.pdf")
pdf.drawString(72, 760, "Quarterly report")
pdf.drawString(72, 730, "The east sold more than the west.")
pdf.save()
PYTHON
