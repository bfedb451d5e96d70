//! A mage casts a fireball at an orc. Nothing here knows of hosts.

use arborway::bevy::{Actor, Brain, Reply, Request, spawn_task, system_condition};
use arborway::prelude::*;
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

const COST: u32 = 30;
const CHARGE: u32 = 40;
const DAMAGE: u32 = 25;

#[derive(Component, Serialize, Deserialize)]
pub(crate) struct Health(pub(crate) u32);

#[derive(Component, Serialize, Deserialize)]
pub(crate) struct Mana(pub(crate) u32);

/// Whom a mage is after.
#[derive(Component, Serialize, Deserialize)]
pub(crate) struct Grudge(Entity);

/// A task: it exists while the spell is charging.
#[derive(Component, Clone, Serialize, Deserialize)]
pub(crate) struct Fireball {
    target: Entity,
    charge: u32,
}

/// A request: it pays for a spell, and is answered with its target.
#[derive(Clone)]
pub(crate) struct Aim;

/// A task that is never done.
#[derive(Component, Clone)]
pub(crate) struct Gloat;

pub(crate) fn mage() -> Tree<Actor, World> {
    let cast = routine("cast", async |r: Routine<Actor, World>| {
        let target = r.trigger("aim", Aim).await?;
        r.spawn_task("fireball", Fireball { target, charge: 0 }).await
    });
    let has_mana = |In(mage): In<Entity>, mana: Query<&Mana>| -> Result<bool> {
        Ok(mana.get(mage)?.0 >= COST)
    };
    let attack = sequence((system_condition("mana?", has_mana), cast));
    Tree::new("mage", forever(selector((attack, spawn_task("gloat", Gloat)))))
}

pub(crate) fn populate(commands: &mut Commands, mage: &Tree<Actor, World>) {
    commands.spawn((Name::new("the king"), Health(100)));
    let orc = commands.spawn((Name::new("the orc"), Health(100))).id();
    commands.spawn((Name::new("the mage"), Mana(50), Grudge(orc), Brain::new(mage)));
}

pub(crate) fn aim(
    asked: On<Request<Aim, Entity>>,
    mut mages: Query<(&mut Mana, &Grudge)>,
) -> Result {
    let (mut mana, grudge) = mages.get_mut(asked.reply.target())?;
    mana.0 -= COST;
    println!("the mage pays {COST} mana");
    Ok(asked.reply.answer(grudge.0)?)
}

pub(crate) fn charge(
    mut spells: Query<(&mut Fireball, &Reply)>,
    mut victims: Query<(&Name, &mut Health)>,
) -> Result {
    for (mut spell, reply) in &mut spells {
        let target = spell.target;
        let (name, mut health) = victims.get_mut(target)?;
        spell.charge += 1;
        if spell.charge % 5 == 0 {
            println!("charging {}/{CHARGE} at {name}, entity {target}", spell.charge);
        }
        if spell.charge == CHARGE {
            health.0 -= DAMAGE;
            println!("the fireball hits {name}");
            reply.succeed()?;
        }
    }
    Ok(())
}
