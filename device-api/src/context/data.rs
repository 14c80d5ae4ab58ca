//! The samples that a device holds.

use keyed_random::{Draw, Random};

use crate::{Context, Device, Samples, Server};
use jobs::SampleSet;

/// This device's data.
impl<D: Device> Context<'_, D> {
    /// The samples that this device trains on.
    pub fn samples(&self) -> Samples {
        let pooled = self.is_server() && self.simulator.plan().server == Some(Server::WithAllData);
        let set = if pooled { SampleSet::Pooled } else { SampleSet::Share(self.id().0) };
        self.simulator.learner().samples(set)
    }

    /// The samples that this device holds out from training, if the partition holds any out.
    pub fn held_out_samples(&self) -> Samples {
        self.simulator.learner().samples(SampleSet::HeldOut(self.id().0))
    }

    /// A stream of random numbers that is the same on every device for the same `number`, so that
    /// devices can agree on an order of samples without a message.
    pub fn shared_random(&self, number: u64) -> Random {
        Random::new(self.simulator.seed(), "shared", Draw { device: 0, counter: number })
    }

    /// How many of this device's training samples have each label; empty in regression.
    pub fn label_counts(&self) -> Vec<u32> {
        self.samples().label_counts()
    }

    /// The labels that this device wants a model for: all, unless the partition sets goals.
    pub fn goal_labels(&self) -> Vec<u32> {
        self.simulator.learner().catalog.goal_labels(self.id())
    }
}
