#!/usr/bin/env bash
# Converts a video to WebM.
#
#   ./belljar run --project demo examples/mp4_to_webm.sh

ffmpeg -nostdin -v error -y -i videos/clip.mp4 -c:v libvpx-vp9 -crf 32 -b:v 0 -c:a libopus videos/clip.webm
