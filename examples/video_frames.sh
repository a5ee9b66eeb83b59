#!/usr/bin/env bash
# Takes ten evenly spaced frames from a video of any length.
#
#   ./belljar run --project demo examples/video_frames.sh
set -euo pipefail

seconds=$(ffprobe -v error -show_entries format=duration -of csv=p=0 videos/clip.mp4)
mkdir -p frames
ffmpeg -nostdin -v error -y -i videos/clip.mp4 -vf "fps=10/$seconds" -frames:v 10 frames/frame_%02d.jpg
