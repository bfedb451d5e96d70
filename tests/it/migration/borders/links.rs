//! Letters over a game's own links, between zones that crash.

use arborway::FormatError;
use arborway::migration::BorderError;
use fastrand::Rng;

use super::*;

fn saved_names(sides: &[Side]) -> Vec<String> {
    let saved: Vec<_> = sides.iter().map(Side::last_saved).collect();
    let snapshot_of = |zone: &Zone| Some(&saved[sides.iter().position(|it| it.zone == *zone)?]);
    let parties: Vec<_> = saved.iter().flat_map(|it| it.in_transit(snapshot_of).unwrap()).collect();
    let agents = saved.iter().chain(&parties).flat_map(Snapshot::agents::<Npc>);
    let mut names: Vec<_> = agents.map(|agent| agent.unwrap().1.name).collect();
    names.sort();
    names
}

#[test]
fn nobody_is_lost_or_doubled_whatever_the_link_does_and_whoever_crashes() {
    let (tree, zones) = (idler(), ["a", "b", "c"]);
    let sometimes: Hook = |stage, _, arrival| {
        if stage.frames() % 3 == 0 {
            arrival.refuse("not now");
        }
    };
    for seed in 0..40 {
        let (mut dice, mut wire) = (Rng::with_seed(seed), Vec::new());
        let mut sides = zones.map(|name| Side::new(name, &[&tree], sometimes));
        for (side, names) in sides.iter_mut().zip([["0", "1"], ["2", "3"], ["4", "5"]]) {
            names.into_iter().for_each(|name| _ = side.stage.spawn(&tree, npc(name)));
            side.save();
        }
        for _ in 0..400 {
            let side = &mut sides[dice.usize(..3)];
            match dice.u8(..12) {
                0 => side.crash(),
                1 | 2 => side.save(),
                3 | 4 => side.tick(1),
                5 | 6 => {
                    let ids: Vec<_> = side.stage.agents().map(|(id, _)| id).collect();
                    dice.choice(ids)
                        .into_iter()
                        .for_each(|id| side.send(id, zones[dice.usize(..3)]));
                }
                7 | 8 => wire.extend(side.letters()),
                // Any letter ever sent may come, and come again. Most that do are recent.
                _ => {
                    let reach = if dice.bool() { 3 } else { usize::MAX };
                    let for_it = wire.iter().rev().filter(|(to, _)| *to == side.zone).take(reach);
                    dice.choice(Vec::from_iter(for_it)).inspect(|(_, letter)| side.receive(letter));
                }
            }
            assert_eq!(saved_names(&sides), ["0", "1", "2", "3", "4", "5"], "seed {seed}");
        }
        for _ in 0..40 {
            for from in 0..3 {
                sides[from].tick(1);
                sides[from].save();
                for (to, letter) in sides[from].letters() {
                    sides.iter_mut().find(|side| side.zone == to).unwrap().receive(&letter);
                }
            }
        }
        let figures = sides.each_ref().map(|side| side.stage.figures());
        assert_eq!(figures.iter().map(|it| it.agents).sum::<usize>(), 6, "seed {seed}");
        assert_eq!(figures.map(|it| it.in_transit), [0; 3], "seed {seed}");
    }
}

#[test]
fn nothing_is_told_before_it_is_durable() {
    let tree = idler();
    let [mut west, mut east] = Side::pair(&[&tree]);
    let id = west.stage.spawn(&tree, npc("orc"));
    west.save();
    east.save();
    west.send(id, "east");
    west.exchange(&mut east);
    assert!(east.stage.is_empty());
    west.save();
    west.exchange(&mut east);
    assert_eq!((east.stage.len(), west.stage.figures().in_transit), (1, 1));
    east.save();
    west.exchange(&mut east);
    assert_eq!(west.stage.figures().in_transit, 0);
}

#[test]
fn a_letter_is_repeated_ever_more_rarely_until_it_is_answered() {
    let tree = idler();
    let [mut west, mut east] = Side::pair(&[&tree]);
    let id = west.stage.spawn(&tree, npc("orc"));
    west.send(id, "east");
    let mut posts = |_: &u32| {
        let is_due = !west.letters().is_empty();
        west.tick(1);
        is_due
    };
    assert_eq!(Vec::from_iter((0..30).filter(&mut posts)), [0, 2, 6, 14, 22]);
    west.exchange(&mut east);
    west.tick(99);
    assert_eq!((east.stage.len(), west.letters(), east.letters()), (1, vec![], vec![]));
}

#[test]
fn what_is_kept_to_weed_out_repeats_does_not_grow() {
    let tree = idler();
    let [mut west, mut east] = Side::pair(&[&tree]);
    west.stage.spawn(&tree, npc("orc"));
    let mut size_after = |trips| {
        for _ in 0..trips {
            west.send(west.id("orc"), "east");
            west.exchange(&mut east);
            east.send(east.id("orc"), "west");
            west.exchange(&mut east);
        }
        east.stage.snapshot().unwrap().to_bytes().len()
    };
    assert_eq!(size_after(200), size_after(800));
}

#[test]
fn a_backlog_goes_in_letters_of_about_a_mebibyte() {
    let tree = idler();
    let [mut west, mut east] = Side::pair(&[&tree]);
    for _ in 0..50 {
        let id = west.stage.spawn(&tree, npc(&"a".repeat(100_000)));
        west.send(id, "east");
    }
    let [(_, first)] = &west.letters()[..] else { panic!("there is one letter") };
    east.receive(first);
    assert_eq!(east.stage.len(), 11);
    west.exchange(&mut east);
    assert_eq!(east.stage.len(), 50);
}

#[test]
fn a_zone_that_is_made_anew_is_not_taken_to_repeat_itself() {
    let tree = idler();
    let mut hub = Side::new("hub", &[&tree], WELCOME);
    for _ in 0..3 {
        let mut dungeon = Side::new("dungeon", &[&tree], WELCOME);
        let id = dungeon.stage.spawn(&tree, npc("hero"));
        dungeon.send(id, "hub");
        dungeon.exchange(&mut hub);
    }
    assert_eq!(hub.stage.len(), 3);
}

#[test]
fn the_letters_of_forgotten_zones_are_still_repeats_and_what_is_kept_of_them_is_bounded() {
    let tree = idler();
    let mut hub = Side::new("hub", &[&tree], WELCOME);
    let mut size_after = |dungeons: std::ops::Range<u32>| {
        for number in dungeons {
            let mut dungeon = Side::new(&format!("dungeon {number}"), &[&tree], WELCOME);
            let id = dungeon.stage.spawn(&tree, npc("hero"));
            dungeon.send(id, "hub");
            let (_, letter) = dungeon.letters().remove(0);
            hub.receive(&letter);
            hub.stage.forget_zone(&dungeon.zone);
            hub.receive(&letter);
            assert_eq!(hub.stage.len(), 1);
            hub.stage.force_stop_all();
            hub.tick(1);
        }
        hub.stage.snapshot().unwrap().to_bytes().len()
    };
    let (full, later) = (size_after(0..1024), size_after(1024..2048));
    assert!(later < full + 200, "{full} and {later}");
}

#[test]
fn a_replica_carries_on_with_those_in_transit_and_a_copy_does_not() {
    let tree = idler();
    let [mut west, mut east] = Side::pair(&[&tree]);
    let id = west.stage.spawn(&tree, npc("orc"));
    let before = west.stage.snapshot().unwrap();
    west.send(id, "east");
    let delta = west.stage.snapshot().unwrap().delta_since(&before).to_bytes();
    let mut replica = arborway::Replica::new(before);
    replica.apply(&arborway::Delta::from_bytes(&delta).unwrap()).unwrap();

    let copy = Restore::new(replica.snapshot(), [&tree]).as_copy(0).into_stage().unwrap();
    assert_eq!(copy.figures().in_transit, 0);
    west.stage = replica.restore([&tree]).unwrap();
    west.exchange(&mut east);
    assert_eq!(east.names(), ["orc"]);
}

#[test]
fn a_letter_that_is_damaged_or_for_another_changes_nothing() {
    let tree = idler();
    let [mut west, mut east] = Side::pair(&[&tree]);
    let id = west.stage.spawn(&tree, npc("orc"));
    west.send(id, "north");
    let (_, letter) = west.letters().remove(0);
    let mut refusal = |letter: &[u8]| east.border.receive(letter, &mut east.stage, &mut east.log);
    assert_eq!(refusal(&letter), Err(BorderError::OtherZone(zone("north"))));
    assert_eq!(refusal(b"hello, east"), Err(FormatError::WrongMagic.into()));
    for len in 0..letter.len() {
        assert!(matches!(
            refusal(&letter[..len]),
            Err(BorderError::Format(FormatError::Truncated { .. }))
        ));
    }
    assert!(east.stage.is_empty());

    // With its checksum put right, a changed byte may say anything, but must not cause a panic.
    let (body, mut admitted) = (letter.len() - 4, 0);
    for (place, value) in (20..body).flat_map(|place| [0, 1, 0x7f, 0xff].map(|it| (place, it))) {
        let mut forged = letter[..body].to_vec();
        forged[place] = value;
        forged.extend(crc32fast::hash(&forged).to_le_bytes());
        let mut north = Side::new("north", &[&tree], WELCOME);
        if north.border.receive(&forged, &mut north.stage, &mut north.log).is_ok() {
            north.tick(1);
            north.letters();
            admitted += north.stage.len();
        }
    }
    assert!(admitted > 0);
}
