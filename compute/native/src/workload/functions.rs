//! Users' own arithmetic.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use jobs::{Floats, JobError, catch_panic};

/// Takes the inputs, and an output of zeros.
pub type Function = dyn Fn(&[&[f32]], &mut [f32]) + Send + Sync;

/// The functions that `Op::Function` can name.
#[derive(Clone, Default)]
pub struct Functions(BTreeMap<String, Arc<Function>>);

impl Functions {
    /// Adds a pure function, which gets the inputs and an output of zeros. Returns whether the name
    /// was free.
    pub fn add(
        &mut self,
        name: &str,
        function: impl Fn(&[&[f32]], &mut [f32]) + Send + Sync + 'static,
    ) -> bool {
        self.0.insert(name.to_owned(), Arc::new(function)).is_none()
    }

    /// Their names, in alphabetical order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub(super) fn call(
        &self,
        name: &str,
        inputs: &[&[f32]],
        len: usize,
    ) -> Result<Floats, JobError> {
        let function = self.0.get(name).ok_or_else(|| {
            JobError(format!(
                "no function `{name}` is registered; add it with App::function, run the program that does, or \
                 name its Python file with --import"
            ))
        })?;
        let mut output = Floats::filled(len, 0.0);
        catch_panic(|| function(inputs, &mut output))
            .map_err(|panic| JobError(format!("function `{name}` failed: {panic}")))?;
        Ok(output)
    }
}

impl fmt::Debug for Functions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}
