//! The architectures, and what linking must know of each.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    X64,
    Aarch64,
}

impl Target {
    pub const ALL: [Self; 2] = [Self::X64, Self::Aarch64];
    pub const HOST: Self = if cfg!(target_arch = "aarch64") { Self::Aarch64 } else { Self::X64 };

    pub fn name(self) -> &'static str {
        match self {
            Self::X64 => "x86_64",
            Self::Aarch64 => "aarch64",
        }
    }

    /// The largest that a kernel may use.
    pub(crate) fn page_size(self) -> u64 {
        match self {
            Self::X64 => 4 << 10,
            Self::Aarch64 => 64 << 10,
        }
    }

    /// Completes the last four bytes of a call, given the distance from its return address to its callee.
    pub(crate) fn aim_call(self, call: &mut [u8; 4], distance: i64) {
        let field = match self {
            Self::X64 => distance as u32,
            Self::Aarch64 => {
                let instructions = distance / 4 + 1;
                assert!(instructions.abs() < 1 << 25, "a call must span less than 128 MiB");
                instructions as u32 & ((1 << 26) - 1)
            }
        };
        *call = (u32::from_le_bytes(*call) | field).to_le_bytes();
    }
}
