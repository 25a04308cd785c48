//! Three corners.

use glam::{DVec3, Vec3};

use super::{Aabb, ExactSum};

/// A triangle's corners, counter-clockwise as seen from the front.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Triangle(pub [Vec3; 3]);

impl Triangle {
    /// The box around it.
    #[inline]
    pub fn bounds(&self) -> Aabb {
        let [a, b, c] = self.0;
        Aabb { min: a.min(b).min(c), max: a.max(b).max(c) }
    }

    /// The front normal, as long as its area. In `f64`, where no coordinate can overflow it.
    #[inline]
    pub(crate) fn facing(&self) -> DVec3 {
        let [a, b, c] = self.0.map(DVec3::from);
        0.5 * (b - a).cross(c - a)
    }

    /// Whether no coordinate is NaN or infinite.
    #[inline]
    pub fn is_finite(&self) -> bool {
        self.0.iter().all(|corner| corner.is_finite())
    }

    /// Whether it is finite and its corners, exactly, do not lie on one line. No ray hits any other triangle.
    pub fn has_area(&self) -> bool {
        let [a, b, c] = self.0.map(|corner| corner.as_dvec3());
        // Twice the area of its shadow on the plane of two axes is the sum of these, which are exact.
        let terms =
            |(i, j): (usize, usize)| [a[i] * b[j], -a[j] * b[i], b[i] * c[j], -b[j] * c[i], c[i] * a[j], -c[j] * a[i]];
        let clearly = |terms: &[f64; 6]| {
            // Five additions lose less than this.
            terms.iter().sum::<f64>().abs() > 4.0 * f64::EPSILON * terms.iter().map(|term| term.abs()).sum::<f64>()
        };
        let exactly = |terms: &[f64; 6]| {
            let mut sum = ExactSum::default();
            terms.iter().for_each(|&term| sum.add(term));
            sum.value() != 0.0
        };
        let shadows = [terms((0, 1)), terms((1, 2)), terms((2, 0))];
        self.is_finite() && (shadows.iter().any(clearly) || shadows.iter().any(exactly))
    }
}
