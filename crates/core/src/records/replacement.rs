//! The notice that a stranger's object has taken the place of the one on record.

use serde::{Deserialize, Serialize};

use super::record::Dependency;
use crate::base::warning::{Warning, WarningCode};
use crate::model::identity::Identity;

/// Kept until every dependent has applied with it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Replacement {
    pub old_id: String,
    pub new_id: String,
    /// How many dependencies have yet to.
    pub untold: usize,
}

impl Replacement {
    pub fn is_news_to(&self, dependency: &Dependency) -> bool {
        dependency.told_of.as_ref() != Some(&self.new_id)
    }

    /// Counts a dependency that comes, changes or goes. `None` once all have been told.
    pub fn count(
        mut self,
        before: Option<&Dependency>,
        after: Option<&Dependency>,
    ) -> Option<Self> {
        let untold = |dependency: Option<&Dependency>| {
            usize::from(dependency.is_some_and(|it| self.is_news_to(it)))
        };
        self.untold = self.untold + untold(after) - untold(before);
        (self.untold > 0).then_some(self)
    }

    pub fn warning(&self, identity: &Identity) -> Warning {
        WarningCode::Replaced.saying(format!(
            "{identity} was deleted and made again outside the registry: its unique id changed from {} to {}. \
             It counts as adopted, and policies that trusted the old one must be written again.",
            self.old_id, self.new_id
        ))
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::*;

    fn replaced() -> World {
        let mut world = World::after([role("a", 1, ""), role("b", 1, ""), user("c")]);
        world.make_by_hand();
        assert_eq!(
            world
                .wait(HOUR)
                .ensure(&role("a", 1, ""))
                .does(Action::Adopt)
                .codes(),
            ["replaced"]
        );
        world
    }

    #[test]
    fn each_dependent_hears_until_its_own_apply() {
        let mut world = replaced();
        assert_eq!(
            world.plan(&role("a", 1, "")).does(Action::None).codes(),
            NONE
        );
        for job in [role("b", 1, "").by(Permission::Use), user("c")] {
            assert_eq!(world.findings(), ["replaced"]);
            assert_eq!(world.plan(&job).does(Action::Join).codes(), ["replaced"]);
            assert_eq!(world.ensure(&job).does(Action::Join).codes(), ["replaced"]);
            assert_eq!(world.plan(&job).does(Action::None).codes(), NONE);
        }
        assert_eq!(world.findings(), NONE);
    }

    #[test]
    fn a_newcomer_hears_nothing_and_one_who_leaves_need_not() {
        let mut world = replaced();
        assert_eq!(world.ensure(&user("new")).ok().codes(), NONE);
        world.release("b").ok();
        assert_eq!(world.record().replacement.as_ref().unwrap().untold, 1);
        world.release("c").ok();
        assert_eq!(world.record().replacement, None);
    }
}
