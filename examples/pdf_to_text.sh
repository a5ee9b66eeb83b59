#!/usr/bin/env bash
# Writes the text of a PDF beside it, keeping its layout.
#
#   ./belljar run --project demo examples/pdf_to_text.sh

pdftotext -layout documents/report.pdf documents/report.txt
