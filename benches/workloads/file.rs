//! The workloads on a stage, with their trees loaded from XML.

use arborway::prelude::*;
use arborway::xml::{Loader, Registry};

use super::measure::Runner;
use super::spec::{Agent, BUSY_WALK, CHOICES, FRAME, REST_AFTER_WALK, Sums, Workload};
use super::stage::OnStage;
use super::trees::{act, is, picks, rest, walk};

pub struct FromFile(OnStage);

impl Runner for FromFile {
    const NAME: &'static str = "arborway-xml";

    fn build(workload: Workload, agents: u32) -> Option<Self> {
        let file = format!(
            r#"<root BTCPP_format="4"><BehaviorTree><Forever>{}</Forever></BehaviorTree></root>"#,
            lap(workload)?
        );
        let loaded = Loader::new(registry()).load_str(workload.name(), &file);
        let tree = loaded.unwrap_or_else(|error| panic!("{error}")).tree;
        Some(Self(OnStage::new(workload, &tree, agents)))
    }

    fn step(&mut self, frame: u32) {
        self.0.step(frame);
    }

    fn sums(self) -> Sums {
        self.0.sums()
    }
}

fn registry() -> Registry<Agent, u32> {
    Registry::new()
        .condition("Is", |ports| is(ports.constant("answer", true)))
        .condition("Picks", |ports| picks(ports.constant("branch", 0)))
        .leaf("Act", |_| act())
        .leaf("Doze", |_| rest(Agent::long_wait))
        .leaf("Lurk", |_| rest(Agent::short_wait))
        .leaf("Rest", |_| wait(FRAME * REST_AFTER_WALK))
        .leaf("ShortWalk", |_| walk(Agent::short_walk))
        .leaf("Walk", |ports| {
            let frames = ports.constant("frames", 1);
            walk(move |_| frames)
        })
}

fn lap(workload: Workload) -> Option<String> {
    let branch = |branch| {
        format!(r#"<Sequence><Picks branch="{branch}"/><Act/><Walk frames="1"/></Sequence>"#)
    };
    Some(match workload {
        Workload::LongWaits => "<Sequence><Doze/><Act/></Sequence>".into(),
        Workload::OneBusyLeaf => format!(
            r#"<Sequence>
                 <Is answer="true"/>
                 <Fallback>
                   <Is answer="false"/>
                   <Sequence><Is answer="true"/><Walk frames="{BUSY_WALK}"/></Sequence>
                 </Fallback>
               </Sequence>"#
        ),
        Workload::ChooseEveryFrame => {
            format!("<Fallback>{}</Fallback>", (0..CHOICES).map(branch).collect::<String>())
        }
        Workload::WaitAndWalk => "<Sequence><Lurk/><ShortWalk/><Act/><Rest/></Sequence>".into(),
        _ => return None,
    })
}
