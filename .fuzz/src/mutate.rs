//! Mutations that keep the lengths right.
//!
//! A node's state lies under four lengths, so a blind change seldom makes a small number large.

use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;
use postcard::{take_from_bytes, to_stdvec};

/// The checksum, and in a delta the count of the removed.
const AFTER_THE_AGENT: [usize; 2] = [4, 5];

/// Half the time, changes one part of the only agent. Otherwise it leaves it to libFuzzer.
pub fn mutate(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let changed = rng.bool().then(|| within_the_agent(&data[..size], &mut rng)).flatten();
    match changed.filter(|changed| changed.len() <= max_size) {
        Some(changed) => {
            data[..changed.len()].copy_from_slice(&changed);
            changed.len()
        }
        None => fuzzer_mutate(data, size, max_size),
    }
}

fn within_the_agent(bytes: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    // The only agent comes last, after its length and that of all agents.
    let (before, agent, after) = (0..bytes.len()).find_map(|at| {
        let ((length, agent), after) = take_from_bytes::<(usize, &[u8])>(&bytes[at..]).ok()?;
        let fits = length > 0 && length == agent.len() && AFTER_THE_AGENT.contains(&after.len());
        fits.then_some((&bytes[..at], agent, after))
    })?;
    let ((tree, data, mut nodes), rest) = take_from_bytes::<(u64, Vec<u8>, &[u8])>(agent).ok()?;
    let (mut data, mut rest, mut states) = (data, rest.to_vec(), Vec::new());
    while let Ok((state, later)) = take_from_bytes::<(u32, Vec<u8>)>(nodes) {
        states.push(state);
        nodes = later;
    }

    let state = rng.usize(..states.len().max(1));
    match (rng.u8(..16), state < states.len()) {
        (0, _) => change(&mut data, rng),
        (1, true) => drop(states.remove(state)),
        (2, _) => states.insert(state, (rng.u32(..16), vec![0; rng.usize(..4)])),
        (3..10, true) => change(&mut states[state].1, rng),
        _ => change(&mut rest, rng),
    }

    let nodes: Vec<u8> = states.iter().flat_map(|state| to_stdvec(state).unwrap()).collect();
    let agent = [to_stdvec(&(tree, data, nodes)).unwrap(), rest].concat();
    Some([before, &to_stdvec(&(agent.len(), &agent)).unwrap(), after].concat())
}

/// Changes some bytes, or makes one number an extreme.
fn change(part: &mut Vec<u8>, rng: &mut Rng) {
    if rng.bool() && !part.is_empty() {
        let start = rng.usize(..part.len());
        let end = (start..part.len()).find(|&at| part[at] < 0x80).unwrap_or(start);
        let extreme = [0, u32::MAX.into(), u64::MAX][rng.usize(..3)].saturating_sub(rng.u64(..3));
        part.splice(start..=end, to_stdvec(&extreme).unwrap());
    } else {
        let size = part.len().max(1);
        part.resize(size + 32, 0);
        let size = fuzzer_mutate(part, size, size + 32);
        part.truncate(size);
    }
}
