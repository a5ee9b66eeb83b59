#!/usr/bin/env bash
# Makes a thumbnail that fits in 400 by 400 pixels.
#
#   ./belljar run --project demo examples/webp_thumbnail.sh

mkdir -p thumbnails
convert images/photo.jpg -auto-orient -thumbnail '400x400>' thumbnails/photo.webp
