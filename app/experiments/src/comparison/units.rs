//! The unit in which an axis or a column is easiest to read.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Unit {
    pub name: &'static str,
    pub size: f64,
}

impl Unit {
    pub const NONE: Self = Self { name: "", size: 1.0 };

    pub fn for_seconds(largest: f64) -> Self {
        let units = [("ms", 1e-3), ("s", 1.0), ("min", 60.0), ("h", 3600.0), ("days", 86_400.0)];
        // Three of a unit make a few whole ticks.
        Self::fitting(&units, if largest > 0.0 { largest / 3.0 } else { 1.0 })
    }

    pub fn for_bytes(largest: f64) -> Self {
        Self::fitting(&[("B", 1.0), ("kB", 1e3), ("MB", 1e6), ("GB", 1e9), ("TB", 1e12)], largest)
    }

    fn fitting(units: &[(&'static str, f64)], value: f64) -> Self {
        let (name, size) = *units.iter().rfind(|(_, size)| *size <= value).unwrap_or(&units[0]);
        Self { name, size }
    }

    /// As in `Simulated time (h)`.
    pub fn after(self, quantity: &str) -> String {
        if self == Self::NONE { quantity.to_owned() } else { format!("{quantity} ({})", self.name) }
    }
}
