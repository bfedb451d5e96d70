//! Agents' data: serde's forms survive a snapshot as they do JSON. Also the JSON view.

use std::collections::{BTreeMap, HashMap};
use std::ffi::CString;
use std::fmt::Debug;
use std::marker::PhantomData;
use std::net::IpAddr;

use arborway::{RestoreError, SnapshotError};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Serializer};
use serde_json::{Value, json};

use super::*;

fn saved<A: Serialize + Send + 'static>(data: A) -> Result<Snapshot, SnapshotError> {
    let mut stage: Stage<A> = Stage::new();
    stage.spawn(&Tree::new("tree", idle()), data);
    stage.snapshot()
}

/// Writes each value as the `Serialize` that it is, so that one kind of stage serves for all.
#[derive(Serialize)]
#[serde(untagged)]
enum Any {
    Forms(Forms),
    Wrapped(Box<Wrapped>),
    Chain(Chain),
    Json(Value),
    Floats([f64; 3], f32),
}

fn read<A: DeserializeOwned>(snapshot: &Snapshot) -> Result<A, RestoreError> {
    Ok(Snapshot::from_bytes(&snapshot.to_bytes()).unwrap().agents().next().unwrap()?.1)
}

#[track_caller]
fn survives<A: Serialize + DeserializeOwned + PartialEq + Debug>(data: A, wrap: fn(A) -> Any) {
    let through_json: A = serde_json::from_str(&serde_json::to_string(&data).unwrap()).unwrap();
    assert_eq!(through_json, data, "the test is only of what survives JSON");
    assert_eq!(read::<A>(&saved(wrap(data)).unwrap()).unwrap(), through_json);
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Marker;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Mood {
    Calm,
    Wary(u8),
    Torn(u8, char),
    Angry { at: Option<AgentId> },
    Blank(),
    Marked(Marker),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Internal {
    Unit,
    Marked(Marker),
    Fields { mood: Mood },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "t", content = "c")]
enum Adjacent {
    Unit,
    Pair(i8, IpAddr),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    List(Vec<u8>),
    Marked(Marker),
    Address(IpAddr),
    Number(u64),
    Fields { phantom: PhantomData<u8>, mood: Mood },
}

/// Announces fewer fields than it writes, which JSON never notices.
#[derive(Clone, Debug, PartialEq, Deserialize)]
struct Miscounted {
    x: u8,
    y: u8,
}

impl Serialize for Miscounted {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Miscounted", 1)?;
        fields.serialize_field("x", &self.x)?;
        fields.serialize_field("y", &self.y)?;
        fields.end()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Forms {
    moods: Vec<Mood>,
    internal: Vec<Internal>,
    adjacent: Vec<Adjacent>,
    untagged: Vec<Untagged>,
    /// Text if the format is human-readable, and bytes if not.
    address: IpAddr,
    bytes: CString,
    miscounted: Miscounted,
    long: Vec<(u16, ())>,
    #[serde(skip)]
    skipped: u8,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    absent: Option<u8>,
}

/// Flattening and untagged enums read by way of serde's own buffer, which has rules of its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Buffered {
    Forms(Forms),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Wrapped {
    wide: ([u128; 3], [i128; 5]),
    by_number: HashMap<i64, BTreeMap<u128, bool>>,
    by_variant: BTreeMap<Mood, f32>,
    by_id: BTreeMap<AgentId, u8>,
    buffered: Buffered,
    #[serde(flatten)]
    forms: Forms,
    #[serde(flatten)]
    rest: BTreeMap<String, Value>,
}

fn forms() -> Forms {
    let (address, angry) = ([10, 0, 0, 1].into(), Mood::Angry { at: Some(7.into()) });
    Forms {
        moods: vec![
            Mood::Calm,
            Mood::Wary(1),
            Mood::Torn(2, 'é'),
            angry.clone(),
            Mood::Marked(Marker),
        ],
        internal: vec![Internal::Unit, Internal::Marked(Marker), Internal::Fields { mood: angry }],
        adjacent: vec![Adjacent::Unit, Adjacent::Pair(-1, address)],
        untagged: vec![
            Untagged::List(Vec::new()),
            Untagged::Marked(Marker),
            Untagged::Address(address),
            Untagged::Number(u64::MAX),
            Untagged::Fields { phantom: PhantomData, mood: Mood::Calm },
        ],
        address,
        bytes: c"howl".into(),
        miscounted: Miscounted { x: 1, y: 2 },
        long: (0..300).map(|n| (n, ())).collect(),
        skipped: 0,
        absent: None,
    }
}

#[test]
fn every_form_that_survives_json_survives() {
    survives(Forms { moods: vec![Mood::Blank()], ..forms() }, Any::Forms);
    let past_64_bits = i128::from(u64::MAX) + 1;
    let wrapped = Wrapped {
        wide: (
            [0, u64::MAX.into(), u128::MAX],
            [i128::MIN, -1, u64::MAX.into(), past_64_bits, i128::MAX],
        ),
        by_number: [(-3, [(1, true), (u128::MAX, false)].into())].into(),
        by_variant: [(Mood::Calm, 0.1)].into(),
        by_id: [(3.into(), 4)].into(),
        buffered: Buffered::Forms(forms()),
        forms: forms(),
        rest: (0..20).map(|n| (n.to_string(), json!([null, n, { "half": 0.5 }]))).collect(),
    };
    survives(Box::new(wrapped), Any::Wrapped);
}

#[test]
fn numbers_that_json_lacks_survive_too() {
    let snapshot = saved(Any::Floats([f64::NAN, f64::NEG_INFINITY, -0.0], f32::NAN)).unwrap();
    let ([nan, low, zero], small): ([f64; 3], f32) = read(&snapshot).unwrap();
    assert!(nan.is_nan() && small.is_nan() && low == f64::NEG_INFINITY && zero.is_sign_negative());
    let view: Value = serde_json::from_str(&snapshot.to_json()).unwrap();
    assert_eq!(view["agents"][0]["data"], json!([["NaN", "-inf", -0.0], "NaN"]));
}

#[test]
fn fields_can_be_added_removed_reordered_and_widened() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Wolf {
        #[serde(default)]
        fear: u8,
        den: Option<String>,
        #[serde(alias = "hp")]
        health: f64,
        age: u128,
    }
    let old = saved(Any::Json(json!({ "age": 3, "fleas": [1, 2], "hp": 9 }))).unwrap();
    assert_eq!(read(&old), Ok(Wolf { fear: 0, den: None, health: 9.0, age: 3 }));
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Chain {
    End,
    L(Box<Chain>),
}

fn chain(links: usize) -> Chain {
    (0..links).fold(Chain::End, |chain, _| Chain::L(Box::new(chain)))
}

#[test]
fn nesting_is_limited_when_saving() {
    survives(chain(127), Any::Chain);
    assert_eq!(read(&saved(Any::Chain(chain(128))).unwrap()), Ok(chain(128)));
    let refusal = saved(Any::Chain(chain(129))).unwrap_err().to_string();
    assert_eq!(refusal, "the data of agent 0v0 cannot be saved: it nests more than 128 deep");
}

#[test]
fn a_panic_in_serde_is_an_error() {
    #[derive(Debug)]
    struct Bomb;
    impl Serialize for Bomb {
        fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
            panic!("bang")
        }
    }
    impl<'de> Deserialize<'de> for Bomb {
        fn deserialize<D: serde::Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
            panic!("boom")
        }
    }
    let refusal = saved(Bomb).unwrap_err().to_string();
    assert_eq!(refusal, "the data of agent 0v0 cannot be saved: panicked: bang");
    let refusal = read::<Bomb>(&saved(()).unwrap()).unwrap_err().to_string();
    assert_eq!(refusal, "the data of agent 0v0 does not decode: panicked: boom");
}

#[test]
fn a_made_up_chain_of_enums_does_not_overflow_the_stack() {
    let links = [b"\x81\xa1L".repeat(200_000), b"\xa3End".into()].concat();
    // A text of the same length holds its place. Its header takes five bytes.
    let mut bytes = saved(Any::Json("x".repeat(links.len() - 5).into())).unwrap().to_bytes();
    let at = bytes.windows(4).position(|window| window == b"xxxx").unwrap() - 5;
    bytes[at..][..links.len()].copy_from_slice(&links);
    reseal(&mut bytes);
    let refusal = read::<Chain>(&Snapshot::from_bytes(&bytes).unwrap()).unwrap_err();
    assert_eq!(
        refusal.to_string(),
        "the data of agent 0v0 does not decode: it nests more than 128 deep"
    );
}

#[test]
fn a_leafs_state_that_cannot_be_saved_is_named() {
    let sink = step("sink", |_: &mut Diary, _, step: Step<'_, Option<Chain>>| {
        *step.state = Some(chain(200));
        Progress::Running
    });
    let refusal = after(1, &Tree::new("diver", sink)).0.snapshot().unwrap_err().to_string();
    assert_eq!(
        refusal,
        "node `diver/sink` of agent 0v0 cannot be saved: it nests more than 128 deep"
    );
}

#[test]
fn the_json_view_shows_what_each_agent_is_and_does() {
    const WORD: Key<String> = Key::new("word");
    const MAIL: Topic<u128> = Topic::new("mail");
    let root = join([cast(9).cooldown(FRAME * 99).boxed(), pause("\"rest\"", 9)]);
    let ((mut stage, id), squad) = (after(2, &Tree::new("mage", root)), SharedBoard::new("squad"));
    squad.set(&WORD, "</b>".into());
    stage.share_board(id, &squad).unwrap();
    stage.send(id, &MAIL, 7).unwrap();
    stage.pause(id).unwrap();

    let view: Value = serde_json::from_str(&through_bytes(&stage).to_json()).unwrap();
    assert_eq!(
        [&view["format"], &view["frames"], &view["seconds"]],
        [&json!(1), &json!(2), &json!(0.02)]
    );
    assert_eq!(view["shared_boards"]["squad"]["values"], json!({ "word": "</b>" }));
    let mage = json!({
        "id": "0v0",
        "tree": "mage",
        "data": ["0 pay"],
        "running": ["mage/join/cooldown/cast", "mage/join/\"rest\""],
        "paused": true,
        "board": { "parent": "squad", "values": {} },
        "messages": { "mail": [7] },
        "memory": { "mage/join/cooldown": { "ready_at_seconds": 1.0 } },
    });
    assert_eq!(view["agents"], json!([mage]));
}
