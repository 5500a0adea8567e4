//! The resources and the consumers that would break without one resource.

use ensured_client::wire::{ConsumerItem, ConsumerQuery, ResourceItem, ResourceQuery};
use uuid::Uuid;

use super::here::Here;
use super::listing::{Listing, ROWS, counted};
use super::session::Visit;
use crate::web::Result;

pub struct Impact {
    pub resources: Listing<ResourceItem>,
    pub consumers: Listing<ConsumerItem>,
}

impl Impact {
    pub async fn of(visit: &Visit, id: Uuid) -> Result<Self> {
        let (service, caller) = (&visit.service, &visit.caller);
        let resources_page = Here::at("/").with("needs", id);
        let consumers_page = resources_page.to("/consumers");
        let of_resources: ResourceQuery = counted(resources_page.asks()?, ROWS);
        let of_consumers: ConsumerQuery = counted(consumers_page.asks()?, ROWS);
        let (resources, consumers) = tokio::try_join!(
            service.resources(caller, &of_resources),
            service.consumers(caller, &of_consumers)
        )?;
        Ok(Self {
            resources: Listing::new(resources, &of_resources, &resources_page),
            consumers: Listing::new(consumers, &of_consumers, &consumers_page),
        })
    }

    pub fn is_known_empty(&self) -> bool {
        self.resources.is_known_empty() && self.consumers.is_known_empty()
    }
}
