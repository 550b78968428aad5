# shellcheck shell=bash
# Catches a game's one slow frame with the flight recorder. Run it with ./dev demo game.
cp "${example:?}"/*.[ch] .
rm -f dwell.*out

show cc -O2 -g -pthread -I../../../include main.c jobs.c world.c ../../release/lib/libdwell.a -lm -o game
show dwell record --last 2s --trigger 'frame>40ms' -- ./game

# A busy machine adds stutters of its own, so take the slowest frame of all that were saved.
slowest=$(for capture in dwell.*.out; do
    [[ ! -f $capture ]] || dwell frames "$capture" --format csv 2>/dev/null | sed "1d; s/^/$capture,/"
done | sort -t , -k 4,4n | tail -n 1)
[[ $slowest ]] || die "no frame took 40 ms on this machine; raise SPARKS in $example/world.c"
IFS=, read -r capture frame _ <<<"$slowest"

show dwell frames "$capture"
show dwell report "$capture" --frame "$frame" --by line --limit 5

cat >&2 <<TEXT

An explosion put thousands of sparks in one cell of the grid, where push_apart() meets every pair.

To look further:
  export PATH="\$PWD/build/release/bin:\$PATH"; cd build/demo/game-loop
  dwell tree $capture --by zone                     the zones, nested
  dwell counters $capture                           the counters and marks
  dwell export $capture --to chrome -o trace.json   the timeline, for Perfetto
TEXT
