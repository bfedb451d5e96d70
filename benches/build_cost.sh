#!/usr/bin/env bash
# How build time and code size grow with a tree, with and without `.boxed()` on its subtrees.
#
# Writes a small game for each shape, builds it from scratch against an arborway that is built
# already, and prints CPU seconds and the size of the release build's code. Needs binutils' `size`.
set -euo pipefail
crate=$(cd "$(dirname "$0")/.." && pwd)
export CARGO_TARGET_DIR=$crate/target/build-cost CARGO_INCREMENTAL=0
game=$CARGO_TARGET_DIR/game

# 14 nodes. Every closure is a type of its own, as in a real game, so no two subtrees share code.
subtree() {
  cat <<RUST
fn subtree$1() -> impl Behavior<Npc, World> {
    let walk = action("walk", async |cx: Cx<Npc, World>| {
        while cx.with(|npc, _| { npc.x += 1; npc.x % (3 + $1) != 0 }) {
            cx.next_frame().await?;
        }
        Ok(())
    });
    let strike = action("strike", async |cx: Cx<Npc, World>| {
        cx.wait(FRAME * (1 + $1)).await?;
        cx.with(|_, world| world.blows += 1);
        Ok(())
    });
    let is_alert = condition("alert", |npc: &Npc, _: &World| npc.x % 11 != $1);
    let is_near = condition("near", |npc: &Npc, _: &World| npc.x % 2 == $1 % 2);
    let is_rested = condition("rested", |npc: &Npc, _: &World| npc.rests > $1);
    let rest = effect("rest", |npc: &mut Npc, _: &mut World| npc.rests += 1 + $1);
    guard(is_alert, selector((
        sequence((is_near, is_rested, strike.cooldown(FRAME * 9))),
        sequence((race((walk.timeout(FRAME * 50), wait(FRAME * 20))), rest)),
    )))
}
RUST
}

# The subtrees side by side, under one selector.
wide() {
  local children=
  for n in {0..9}; do children+="subtree$n()$1, "; done
  echo "selector(($children))"
}

# Each subtree beside all the later ones.
deep() {
  local tree="subtree9()$1"
  for n in {8..0}; do tree="selector((subtree$n()$1, $tree))$1"; done
  echo "$tree"
}

write_game() {
  local subtrees=$1 root=$2
  {
    cat <<RUST
#![allow(unused)]
use arborway::prelude::*;

const FRAME: std::time::Duration = std::time::Duration::from_millis(50);

#[derive(Default)]
struct Npc { x: u32, rests: u32 }
#[derive(Default)]
struct World { blows: u32 }

fn main() {
    let (mut stage, mut world) = (Stage::new(), World::default());
    let id = stage.spawn(&Tree::new("npc", forever($root)), Npc { x: 1, rests: 0 });
    (0..100).for_each(|_| stage.tick(&mut world, FRAME));
    assert!(stage.agent(id).is_some_and(|npc| npc.x > 1));
}
RUST
    for ((n = 0; n < subtrees; n++)); do subtree "$n"; done
  } >"$game/src/main.rs"
}

in_game() {
  cargo "$@" --quiet --manifest-path "$game/Cargo.toml"
}

cpu_seconds() {
  local TIMEFORMAT='%U %S'
  { time in_game "$@" 2>&3; } 3>&2 2>&1 | awk '{ printf "%.1f", $1 + $2 }'
}

row() {
  local check debug release program=$CARGO_TARGET_DIR/release/game
  write_game "$2" "$3"
  check=$(cpu_seconds check)
  debug=$(cpu_seconds build)
  release=$(cpu_seconds build --release)
  "$program"
  echo "| $1 | $check | $debug | $release | $(size "$program" | awk 'NR == 2 { print int($1 / 1024) }') |"
}

mkdir -p "$game/src"
cp "$crate/Cargo.lock" "$game"
cat >"$game/Cargo.toml" <<TOML
[package]
name = "game"
edition = "2024"

[workspace]

[dependencies]
arborway = { path = "../../.." }
TOML

leaf='effect("step", |npc: &mut Npc, _: &mut World| npc.x += 1)'
echo "building arborway" >&2
write_game 0 "$leaf"
in_game check
in_game build
in_game build --release

echo "| Tree | check, s | debug, s | release, s | code, KiB |"
echo "|---|--:|--:|--:|--:|"
row "one leaf" 0 "$leaf"
row "15 nodes" 1 'subtree0()'
row "15 nodes, boxed" 1 'subtree0().boxed()'
row "142 nodes, wide" 10 "$(wide '')"
row "142 nodes, wide, boxed" 10 "$(wide '.boxed()')"
row "150 nodes, deep" 10 "$(deep '')"
row "150 nodes, deep, boxed" 10 "$(deep '.boxed()')"
