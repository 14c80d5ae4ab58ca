//! Who has lately been in touch with whom.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use device_api::DeviceId;
use schemars::JsonSchema;
use serde::Serialize;

use super::encounters::{Which, took_place};
use super::{Node, Place, RunView};
use crate::StoreError;

/// More than this many devices cannot be told apart in a picture.
const NODES_MAX: usize = 250;
/// How many encounters, and how many messages outside them, are looked back over.
const CONTACTS_MAX: i64 = 600;
/// In a larger run: the latest peers of one device, and the latest peers of each of those.
const NEIGHBOURS: [usize; 2] = [12, 6];

/// Devices and their latest contacts.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ContactGraph {
    /// The moment.
    #[serde(rename = "moment")]
    pub place: Place,
    /// The metric of the scores.
    pub metric: Option<String>,
    /// Whether every device is a node. If not, the nodes are one device's neighbourhood.
    pub is_whole: bool,
    /// The devices.
    pub nodes: Vec<Node>,
    /// The pairs that were in touch, latest first.
    pub links: Vec<Link>,
}

/// Two devices that were in touch.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Link {
    /// Their positions in `nodes`.
    pub ends: [usize; 2],
    /// How often, among the contacts looked back over.
    pub contacts: u32,
    /// The index of their last encounter; null outside encounters.
    #[serde(rename = "last_encounter")]
    pub encounter: Option<u32>,
}

/// Two devices, and the encounter if it was one.
type Contact = (u32, u32, Option<u32>);

impl RunView {
    /// All devices or, of too many, those around `centre`.
    pub fn contact_graph(
        &mut self,
        place: Place,
        metric: Option<&str>,
        centre: Option<DeviceId>,
    ) -> Result<ContactGraph, StoreError> {
        self.run.check_history()?;
        let (metric, all) = (self.metric(metric)?, self.all_devices()?);
        let is_whole = all as usize <= NODES_MAX;
        let mut contacts = self.latest_encounters(place)?;
        let mut shown: BTreeSet<u32> = BTreeSet::new();
        if is_whole {
            shown.extend(0..all);
        } else {
            let centre = centre.map(|centre| centre.0).or(contacts.first().map(|last| last.0));
            shown.insert(centre.unwrap_or(0));
            contacts = self.neighbourhood(centre.unwrap_or(0), place)?;
        }
        contacts.extend(self.latest_messages(place)?);
        for &(a, b, _) in &contacts {
            if shown.len() + 2 <= NODES_MAX {
                shown.extend([a, b]);
            }
        }
        let nodes = self.nodes(&Vec::from_iter(shown.iter().copied()), place, metric.as_deref())?;
        Ok(ContactGraph { place, metric, is_whole, nodes, links: links(&shown, &contacts) })
    }

    fn latest_encounters(&mut self, place: Place) -> Result<Vec<Contact>, StoreError> {
        let sql = concat!(
            "SELECT json_group_array(json_array(device_a, device_b, encounter) ORDER BY encounter DESC) \
            FROM encounters WHERE run = ?1 AND encounter >= ?2 - ?3 AND encounter < ?2 AND ",
            took_place!()
        );
        self.gathered(sql, &[place.encounter_index as i64, CONTACTS_MAX], &[])
    }

    fn latest_messages(&mut self, place: Place) -> Result<Vec<Contact>, StoreError> {
        let sql = "SELECT json_group_array(json_array(sender, receiver, NULL) ORDER BY message DESC) \
            FROM messages WHERE run = ?1 AND message >= ?2 - ?3 AND message < ?2 \
            AND encounter ISNULL AND sender <> receiver AND delivered AND (ended_ns, message) < (?4, ?5)";
        let traffic = self.traffic(place)?;
        self.gathered(sql, &[traffic.sent, CONTACTS_MAX, traffic.time_ns, traffic.ended], &[])
    }

    fn neighbourhood(&mut self, centre: u32, place: Place) -> Result<Vec<Contact>, StoreError> {
        let (mut by_index, mut ring) = (BTreeMap::new(), vec![centre]);
        for limit in NEIGHBOURS {
            for device in std::mem::take(&mut ring) {
                let met =
                    self.encounters_of(device, Which::TakenPlace, place.encounter_index, limit)?;
                for (index, peer) in met {
                    by_index.insert(index, (device, peer, Some(index)));
                    ring.push(peer);
                }
            }
        }
        Ok(by_index.into_values().rev().collect())
    }
}

fn links(shown: &BTreeSet<u32>, contacts: &[Contact]) -> Vec<Link> {
    let positions: HashMap<u32, usize> = shown.iter().copied().zip(0..).collect();
    let (mut links, mut known) = (Vec::new(), HashMap::new());
    for &(a, b, encounter) in contacts {
        let (Some(&a), Some(&b)) = (positions.get(&a), positions.get(&b)) else { continue };
        let ends = [a.min(b), a.max(b)];
        let link = *known.entry(ends).or_insert_with(|| {
            links.push(Link { ends, contacts: 0, encounter });
            links.len() - 1
        });
        links[link].contacts += 1;
    }
    links
}
