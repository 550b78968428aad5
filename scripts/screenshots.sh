#!/usr/bin/env bash
# Photographs every view of two demos in both themes, into build/screenshots, and renews the
# pictures of the manual.
source scripts/common.sh

need chromium=chromium '/usr/share/fonts/truetype/noto/NotoSans-Regular.ttf=fonts-noto-core'
need_node_modules
./dev demo duktape >/dev/null
./dev demo game >/dev/null

PATH=$PWD/build/release/bin:$PATH
mkdir -p build/screenshots
(
    cd build/demo/duktape
    cat workload.js workload.js >twice.js
    dwell record -o slower.out -- ./duk twice.js >/dev/null
    dwell view --base slower.out dwell.out -o ../../screenshots/duktape.html
    cd ../game-loop
    dwell record --wall -o game.out -- ./game >/dev/null
    dwell view game.out -o ../../screenshots/game.html
)
node scripts/screenshots.mjs build/screenshots
cp build/screenshots/duktape-flame-graph-light.png docs/images/flame-graph.png
cp build/screenshots/game-timeline-dark.png docs/images/timeline.png
