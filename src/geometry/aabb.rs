//! Axis-aligned boxes.

use glam::Vec3;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    /// The lowest corner.
    pub min: Vec3,
    /// The highest corner.
    pub max: Vec3,
}

impl Aabb {
    /// Holds nothing, and changes no box that it is joined with.
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    /// The box around one point.
    pub fn point(point: Vec3) -> Self {
        Self { min: point, max: point }
    }

    /// The box around both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// Whether the two share a point.
    #[inline]
    pub fn meets(self, other: Self) -> bool {
        !Self { min: self.min.max(other.min), max: self.max.min(other.max) }.is_empty()
    }

    /// Whether it holds no point.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.min.cmpgt(self.max).any()
    }

    /// The lengths of its sides.
    #[inline]
    pub fn size(self) -> Vec3 {
        self.max - self.min
    }

    /// Its middle.
    #[inline]
    pub fn centre(self) -> Vec3 {
        0.5 * self.min + 0.5 * self.max
    }

    /// The largest magnitude of any coordinate in it.
    pub fn reach(self) -> f32 {
        self.min.abs().max(self.max.abs()).max_element()
    }
}
