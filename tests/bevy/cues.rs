//! Cues as a component.

use arborway::Cue;
use arborway::bevy::Cues;
use arborway::prelude::*;
use bevy_ecs::prelude::*;

use crate::game::*;

const POSE: CueKey<String> = CueKey::new("pose");
const VOLUME: CueKey<u32> = CueKey::new("volume");

in_both_modes!(the_component_changes_only_with_its_own_key);

fn the_component_changes_only_with_its_own_key<W: TestMode>() {
    let mut game = Game::with(W::plugin().fixed_frames(FRAME).cues(&POSE).cues(&VOLUME));
    let howl = sequence([1, 2].map(|volume| wait(FRAME).cue(&VOLUME, volume)));
    let crouch = join((wait(2 * FRAME).cue(&POSE, "crouch".to_owned()), howl));
    let leap = wait(2 * FRAME).cue(&POSE, "leap".to_owned());
    let npc = game.spawn(brain::<W>(sequence((crouch, leap, wait(FRAME)))));

    let read = |changed: Query<&Cues<String>, Changed<Cues<String>>>| -> Vec<_> {
        let show = |cue: &Cue<String>| format!("{} from {:?}", cue.value, cue.began);
        changed.iter().map(|cues| cues.iter().map(show).collect::<String>()).collect()
    };
    let read = game.world().register_system(read);
    let changes = [(); 5].map(|()| game.frames(1).world().run_system(read).unwrap());
    let expected: [&[&str]; 5] = [&["crouch from 100ms"], &[], &["leap from 300ms"], &[], &[""]];
    assert_eq!(changes, expected);
    assert!(game.frames(1).world().get::<Cues<String>>(npc).is_none());
}

#[test]
#[should_panic(expected = "give `mood` a type of its own")]
fn two_keys_of_one_type_are_refused() {
    Game::with(World::plugin().cues(&POSE).cues(&CueKey::<String>::new("mood")));
}
