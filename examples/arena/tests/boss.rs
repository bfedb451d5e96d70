//! The encounter. The numbers are those of `boss.xml`.

use std::time::Duration;

use super::fight::Fight;
use crate::geometry::Vec2;
use crate::trees::boss;

/// From the middle of the lair to just outside it.
const OUTSIDE: Vec2 = Vec2(boss::LAIR_RADIUS + 60.0, 0.0);
const SLAM: &str =
    r#"label="slam" range="140" wind_up="1300" radius="80" damage="3" cooldown="6000""#;

fn in_the_second_phase() -> Fight {
    let mut fight = Fight::new(1);
    fight.pull();
    fight.hit(20);
    fight.until("the minions", |fight| fight.minions() == 3);
    fight
}

#[test]
fn phases_follow_its_health_and_never_go_back() {
    let mut fight = Fight::new(1);
    fight.pull();
    fight.hit(19);
    fight.play(2);
    assert_eq!(fight.phases, ["Brawl"]);
    fight.hit(1);
    fight.play(2);
    assert_eq!(fight.minions(), 3);

    fight.stage.board(fight.boss).unwrap().set(&boss::HEALTH, 60);
    fight.play(2);
    fight.hit(39);
    fight.play(5);
    assert_eq!(fight.phases, ["Brawl", "Swarm"]);
    fight.hit(1);
    fight.until_it_shows("quake");
    assert_eq!(fight.phases, ["Brawl", "Swarm", "Frenzy"]);
    assert_eq!(fight.minions(), 3);
}

#[test]
fn a_killing_burst_skips_no_phase_and_the_boss_comes_back() {
    let mut fight = Fight::new(64);
    fight.pull();
    fight.strike_together();
    assert_eq!(fight.health(), 0, "every hit of a frame counts");
    let coins: u32 = fight.world.players.values().map(|player| player.coins - 6).sum();
    assert_eq!(coins, 60, "a hit on no health earns nothing");

    fight.until("the minions", |fight| fight.minions() == 3);
    fight.until_it_shows("dead");
    assert_eq!(fight.phases, ["Brawl", "Swarm", "Frenzy"]);
    fight.play(19);
    assert_eq!((fight.label().as_deref(), fight.minions()), (Some("dead"), 0));
    fight.play(2);
    assert_eq!((fight.phase().as_deref(), fight.health()), (Some("Brawl"), 60));
}

#[test]
fn an_empty_lair_resets_the_encounter() {
    let mut fight = in_the_second_phase();
    fight.gather_at(Vec2(180.0, 0.0));
    fight.until("a chase", |fight| fight.place().distance(boss::HOME) > 60.0);
    fight.gather_at(OUTSIDE);
    fight.until_it_shows("walk home");
    fight.hit(5);
    assert_eq!(fight.health(), 40, "hits miss it on its way home");
    fight.until_it_shows("sleep");
    assert_eq!((fight.health(), fight.minions(), fight.phase()), (60, 0, None));
    assert!(fight.place().distance(boss::HOME) < 1.0);

    fight.pull();
    let slams = fight.times_of("slam");
    assert!(slams[1] - slams[0] < Duration::from_secs(6), "the cooldown was kept: {slams:?}");
    fight.hit(20);
    fight.until("new minions", |fight| fight.minions() == 3);
    assert_eq!(fight.phases, ["Brawl", "Swarm", "Brawl", "Swarm"]);
}

#[test]
fn a_reset_during_the_call_for_help_leaves_no_minions() {
    let mut fight = Fight::new(1);
    fight.pull();
    fight.hit(20);
    fight.until_it_shows("call for help");
    fight.gather_at(OUTSIDE);
    fight.until_it_shows("sleep");
    fight.play(2);
    assert_eq!((fight.health(), fight.minions()), (60, 0));
}

#[test]
fn the_fall_of_the_last_player_resets_it() {
    let mut fight = Fight::new(1);
    fight.pull();
    fight.hit(5);
    fight.world.land_blow(boss::HOME, boss::LAIR_RADIUS, u8::MAX);
    fight.until_it_shows("sleep");
    assert_eq!(fight.health(), 60);
}

#[test]
fn it_resets_when_dragged_out_though_a_player_stays() {
    let mut fight = Fight::new(2);
    fight.pull();
    fight.hit(5);
    fight.player(1).at = boss::HOME - Vec2(190.0, 0.0);
    for _ in 0..1000 {
        if fight.label().as_deref() == Some("walk home") {
            break;
        }
        fight.player(0).at = fight.place() + Vec2(0.0, 150.0);
        fight.step();
    }
    assert!(fight.place().distance(boss::HOME) > boss::LAIR_RADIUS - 10.0, "{:?}", fight.shown);
    fight.until("a new pull", |fight| fight.phases == ["Brawl", "Brawl"]);
    assert_eq!(fight.health(), 60);
}

#[test]
fn a_slain_minion_leaves_and_is_not_replaced() {
    let mut fight = in_the_second_phase();
    fight.stage.agents_mut().last().unwrap().1.health = 0;
    fight.play(10);
    assert_eq!(fight.minions(), 2);
}

#[test]
fn an_edit_changes_an_ability_in_mid_fight() {
    let mut fight = Fight::new(1);
    fight.pull();
    fight.hit(5);
    let smash = r#"label="smash" range="140" wind_up="200" radius="33" damage="7" cooldown="1000""#;
    assert!(fight.edit(SLAM, smash));
    fight.step();
    assert_eq!(fight.area().unwrap().radius, 80.0, "a blow that has begun keeps its area");

    fight.until_it_shows("smash");
    assert_eq!(fight.area().unwrap().radius, 33.0);
    fight.wounds.clear();
    fight.play(2);
    assert_eq!(fight.wounds[0], 7);
    assert!(fight.times_of("smash").len() > 1, "{:?}", fight.shown);
    assert_eq!((fight.phases.len(), fight.health()), (1, 55));
}

#[test]
fn a_broken_edit_leaves_the_old_tree_running() {
    let mut fight = in_the_second_phase();
    for (from, to) in [
        ("</States>", ""),
        (r#"to="frenzy""#, r#"to="frenzie""#),
        (r#" cooldown="4000""#, ""),
        (r#"count="3""#, r#"count="many""#),
    ] {
        assert!(!fight.edit(from, to), "`{to}` was accepted");
    }
    fight.play(10);
    assert_eq!((fight.phase().as_deref(), fight.minions()), (Some("Swarm"), 3));
}

#[test]
fn a_parameter_of_the_wrong_type_is_turned_down() {
    let mut fight = in_the_second_phase();
    assert!(!fight.edit(r#"cooldown="4000""#, r#"cooldown="4s""#));
    fight.until_it_shows("boulder");
    assert_eq!(fight.phases, ["Brawl", "Swarm"]);
}

#[test]
fn a_host_that_starts_on_a_broken_file_runs_the_last_good_tree() {
    // An error, and a warning.
    for (from, to) in [("</States>", ""), (r#"cooldown="4000""#, r#"cooldown="4s""#)] {
        let mut fight = in_the_second_phase();
        assert!(fight.edit(r#"label="boulder""#, r#"label="rock""#));
        assert!(!fight.edit(from, to));
        fight.change_hosts();
        fight.until_it_shows("rock");
        assert_eq!(fight.phases, ["Brawl", "Swarm"]);
    }
}

#[test]
fn a_script_that_reads_an_unknown_key_ends_the_fight() {
    let mut fight = in_the_second_phase();
    assert!(fight.edit(r#"to="frenzy" if="health"#, r#"to="frenzy" if="helth"#));
    fight.until_it_shows("puzzle over an error");
    fight.until("a new pull", |fight| fight.phases == ["Brawl", "Swarm", "Brawl"]);
    assert_eq!((fight.health(), fight.minions()), (60, 0));
}

#[test]
fn an_edit_that_takes_its_phase_away_resets_it() {
    let mut fight = in_the_second_phase();
    assert!(fight.edit(r#""swarm""#, r#""horde""#));
    fight.until("a new pull", |fight| fight.phases == ["Brawl", "Swarm", "Brawl"]);
    assert_eq!((fight.health(), fight.minions()), (60, 0));
}

/// What is shown and when takes in the phases, the cooldowns and the wind-ups.
#[test]
fn moves_and_reloads_change_nothing_in_a_fight() {
    let play = |disturb: fn(&mut Fight, u32)| {
        let (mut fight, mut minions) = (Fight::new(1), Vec::new());
        fight.pull();
        for frame in 0..1400 {
            if frame % 20 == 0 {
                fight.stage.send(fight.boss, &boss::HIT, 0).unwrap();
            }
            if frame % 37 == 0 {
                disturb(&mut fight, frame);
            }
            fight.step();
            minions.push(fight.minions());
        }
        assert_eq!(fight.phases, ["Brawl", "Swarm", "Frenzy"]);
        assert_eq!((fight.label().as_deref(), fight.minions()), (Some("dead"), 0));
        minions.dedup();
        (fight.shown, fight.wounds, minions)
    };
    let undisturbed = play(|_, _| {});
    assert_eq!(play(|fight, _| fight.change_hosts()), undisturbed);
    let reload = |fight: &mut Fight, frame| assert!(fight.edit("Edit and", &format!("{frame}")));
    assert_eq!(play(reload), undisturbed);
}
