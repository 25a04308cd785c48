//! Triangles that shine. Near ones are sampled by solid angle, and far ones by area, which is then as good.

use glam::Vec3;

use super::LightSample;
use super::groups::Item;
use crate::sampling::warp::{self, SphericalTriangle};
use crate::shading::Surfaces;
use crate::shading::surface::{Facet, clearance};
use crate::simd::{F32s, Isa, MAX_WIDTH, Mask, Real, Truth, U32s, Vec3s, Vector};

/// The solid angles for which sampling the sphere is worth its cost, and has enough digits.
const NEAR: std::ops::Range<f32> = 0.01..6.0;

pub struct Emitters {
    /// For each: a corner and the triangle's number; a corner and whether it is one-sided; a corner and whether its
    /// radiance varies; its radiance and its share of that, which is 1 unless it has twins.
    records: Vec<[f32; 16]>,
    /// For each mesh, what to add to a triangle's number to find its record.
    offsets: Vec<u32>,
}

/// An emitter as seen from a point.
struct View<I: Isa> {
    facet: Facet<I>,
    /// From the point to each corner, in units of the sum of the distances.
    towards: [Vec3s<I>; 3],
    sphere: SphericalTriangle<I>,
    near: Mask<I>,
}

impl<I: Isa> View<I> {
    #[inline(always)]
    fn new(record: &[F32s<I>; 16], origin: Vec3s<I>) -> Self {
        let corners = [Vector::from_slice(record), Vector::from_slice(&record[4..]), Vector::from_slice(&record[8..])];
        let [a, b, c] = [corners[0] - origin, corners[1] - origin, corners[2] - origin];
        let sphere = SphericalTriangle::new([a.normalized(), b.normalized(), c.normalized()]);
        let near = sphere.solid_angle.greater(NEAR.start) & sphere.solid_angle.less(NEAR.end);
        let scale = 1.0 / (a.abs() + b.abs() + c.abs()).sum();
        Self { facet: Facet::new(corners), towards: [a * scale, b * scale, c * scale], sphere, near }
    }

    /// From the point to the emitter's point with these weights. Adding them to its corner first would lose digits.
    #[inline(always)]
    fn offset(&self, origin: Vec3s<I>, u: F32s<I>, v: F32s<I>) -> Vec3s<I> {
        self.facet.edges[0].mul_add(u, self.facet.edges[1].mul_add(v, self.facet.corner - origin))
    }

    /// The density of the direction of `offset`, and that direction.
    #[inline(always)]
    fn density(&self, offset: Vec3s<I>) -> (F32s<I>, Vec3s<I>) {
        let distance = offset.length();
        let direction = offset * (1.0 / distance);
        let by_area =
            (distance / self.facet.size).squared() / (self.facet.area * direction.dot(self.facet.normal).abs());
        ((1.0 / self.sphere.solid_angle).when(self.near, by_area.when(distance.greater(0.0), 0.0)), direction)
    }
}

impl Emitters {
    /// Also describes each for choosing.
    pub fn new(surfaces: &Surfaces) -> (Self, Vec<Item>) {
        let (mut records, mut items, mut offsets) = (Vec::new(), Vec::new(), Vec::new());
        let marks = surfaces.marks();
        for part in &surfaces.parts {
            offsets.push((records.len() as u32).wrapping_sub(part.triangles.start));
            let material = &surfaces.paints[part.material].material;
            for triangle in part.triangles.clone().take_while(|_| material.emission.value != Vec3::ZERO) {
                let corners = surfaces.spot(triangle, 0.0, 0.0).corners();
                let varies = material.emission.texture.is_some() || marks(triangle).filtered;
                let [a, b, c] = corners.0;
                let rows = [
                    a.extend(f32::from_bits(triangle)),
                    b.extend(material.one_sided.into()),
                    c.extend(varies.into()),
                    material.emission.value.extend(1.0),
                ];
                records.push(bytemuck::cast(rows));

                // A few points stand for a texture. They may all be dark when the rest is not.
                const POINTS: [(f32, f32); 6] =
                    [(0.1, 0.1), (0.8, 0.1), (0.1, 0.8), (0.45, 0.2), (0.2, 0.45), (0.4, 0.4)];
                let textured = || {
                    POINTS.iter().map(|&(u, v)| surfaces.glow(triangle, u, v)).sum::<Vec3>() / 6.0
                        + 0.01 * material.emission.value
                };
                let radiance = if varies { textured() } else { material.emission.value };
                let area = corners.facing().length();
                let faces = if material.one_sided { 1.0 } else { 2.0 };
                let power = if corners.has_area() { faces * area * radiance.as_dvec3().element_sum() } else { 0.0 };
                items.push(Item { power, position: (a + b + c) / 3.0 });
            }
        }
        share_among_twins(&mut records);
        (Self { records, offsets }, items)
    }

    /// The places in the list of the triangles where `shines` holds, and 0 elsewhere.
    #[inline(always)]
    pub fn items<I: Isa>(&self, surfaces: &Surfaces, triangles: U32s<I>, shines: Mask<I>) -> U32s<I> {
        let mut items = [0; MAX_WIDTH];
        for lane in shines.set_lanes() {
            let triangle = triangles.lanes()[lane];
            items[lane] = triangle.wrapping_add(self.offsets[surfaces.part(triangle)]);
        }
        U32s::load(triangles.isa(), &items)
    }

    #[inline(always)]
    pub fn density<I: Isa>(&self, item: U32s<I>, origin: Vec3s<I>, u: F32s<I>, v: F32s<I>) -> F32s<I> {
        let view = View::new(&item.gather(&self.records), origin);
        view.density(view.offset(origin, u, v)).0
    }

    #[inline(always)]
    pub fn sample<I: Isa>(
        &self,
        surfaces: &Surfaces,
        item: U32s<I>,
        origin: Vec3s<I>,
        random: [F32s<I>; 2],
    ) -> LightSample<I> {
        let record = item.gather(&self.records);
        let (triangle, one_sided, varies) = (record[3].to_bits(), record[7].greater(0.0), record[11].greater(0.0));
        let view = View::new(&record, origin);
        let [mut u, mut v] = warp::triangle(random);
        if view.near.any() {
            let (direction, [a, b, c]) = (view.sphere.sample(random), view.towards);
            let weights =
                Vector::new(direction.dot(b.cross(c)), direction.dot(c.cross(a)), direction.dot(a.cross(b))).abs();
            let (usable, scale) = (view.near & weights.sum().greater(f32::MIN_POSITIVE), 1.0 / weights.sum());
            (u, v) = ((weights.y * scale).when(usable, u), (weights.z * scale).when(usable, v));
        }

        let mut radiance = Vector::from_slice(&record[12..]);
        if varies.any() {
            let mut rows = radiance.rows(u);
            for lane in varies.set_lanes() {
                surfaces.glow(triangle.lanes()[lane], u.lanes()[lane], v.lanes()[lane]).write_to_slice(&mut rows[lane]);
            }
            radiance = Vector::from_slice(&F32s::transpose(u.isa(), &rows));
        }

        let offset = view.offset(origin, u, v);
        let (density, direction) = view.density(offset);
        let front = direction.dot(view.facet.normal).less(0.0);
        let weight =
            (radiance * (record[15] / density)).or_zero((front | !one_sided) & density.greater(f32::MIN_POSITIVE));

        // The shadow ray must stop short of the light's plane, even after its direction has been rounded.
        let (point, error) = view.facet.point(u, v);
        let normal = view.facet.normal.when(front, -view.facet.normal);
        let target =
            normal.mul_add(clearance(normal, offset.abs().mul_add(u.constant(2.0 * f32::ROUNDOFF), error)), point);
        LightSample { target, distant: u.truth(false), triangle, ..LightSample::distant(direction, weight, density) }
    }
}

/// Exporters make a surface two-sided by writing it twice. A ray hits only one of the copies, but light samples reach
/// both, so each gets its share of the light.
fn share_among_twins(records: &mut [[f32; 16]]) {
    let key = |(index, record): (usize, &[f32; 16])| {
        let mut corners = [0, 4, 8].map(|first| [0, 1, 2].map(|axis| (record[first + axis] + 0.0).to_bits()));
        corners.sort_unstable();
        (record[7] == 0.0).then_some((corners, index))
    };
    let mut two_sided: Vec<_> = records.iter().enumerate().filter_map(key).collect();
    two_sided.sort_unstable();
    for twins in two_sided.chunk_by(|a, b| a.0 == b.0) {
        twins.iter().for_each(|&(_, index)| records[index][15] = 1.0 / twins.len() as f32);
    }
}
