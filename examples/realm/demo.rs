//! Three hosts in one process, and the death of one.

use std::sync::Arc;
use std::time::Duration;

use arborway::CancellationToken;
use arborway::migration::store::MemoryStore;
use tokio::time::sleep;

use crate::Error;
use crate::census::{self, Census};
use crate::land::Size;
use crate::server::{Report, Server};

pub(crate) async fn run(size: Size) -> Result<(), Error> {
    let (store, quit) = (Arc::new(MemoryStore::new()), CancellationToken::new());
    println!("Three hosts start a realm of {} zones and {} NPCs.", size.zones, size.npcs);
    let mut hosts = Vec::from(["A", "B", "C"].map(|name| (name, Arc::new(Server::new(size)))));
    let start = |(_, server): &(_, Arc<Server>)| {
        tokio::spawn(Arc::clone(server).run(store.clone(), usize::MAX, quit.clone()))
    };
    let mut tasks: Vec<_> = hosts.iter().map(start).collect();
    watch(&hosts, size).await;

    println!("Host A is killed. Its zones lose the frames since their last checkpoints.");
    hosts.remove(0);
    tasks.remove(0).abort();
    watch(&hosts, size).await;

    println!("The others drain, and the realm is counted in its store.");
    quit.cancel();
    for task in tasks {
        task.await??;
    }
    let Census { npcs, distinct } = census::take(&*store).await?;
    println!("  {npcs} NPCs, {distinct} distinct");
    let is_whole = [npcs, distinct] == [size.npcs as usize; 2];
    if is_whole { Ok(()) } else { Err("an NPC was lost or doubled".into()) }
}

/// Shows the hosts each second, until they have held all the zones for three.
async fn watch(hosts: &[(&str, Arc<Server>)], size: Size) {
    let mut whole_seconds = 0;
    while whole_seconds < 3 {
        sleep(Duration::from_secs(1)).await;
        let mut held = 0;
        for (name, server) in hosts {
            let Report { zones, npcs, crossings } = server.report();
            print!("  {name}: {zones:2} zones, {npcs:4} NPCs, {crossings:3} crossings");
            held += zones;
        }
        println!();
        whole_seconds += u32::from(held == size.zones as usize);
    }
}
