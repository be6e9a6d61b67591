#!/usr/bin/env bash
# Prints the path of the browser for the page's tests, or fails. CHROMIUM names one that is not on the PATH.
for name in ${CHROMIUM:+"$CHROMIUM"} chromium chromium-browser google-chrome "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"; do
  command -v "$name" && exit
done
exit 1
