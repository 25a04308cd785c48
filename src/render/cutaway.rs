//! Finds the single-sided triangles that the camera looks through, so that light can pass them too.
//!
//! Models for real-time viewers rely on unseen backs: a room whose walls face inward, or the hull that draws a
//! cartoon's outline. Were those to block light, all that is seen through them would be black. The far side of a closed
//! object also turns its back on the camera, but its near side hides it, so it stays and casts its shadow.

use glam::Vec3;
use rayon::prelude::*;

use super::lens::Lens;
use crate::accel::{Batch, Query, Tracer};
use crate::geometry::{Ray, Triangle};
use crate::leaf::{MollerTrumbore, intersect_in_f64};
use crate::scene::Scene;
use crate::shading::Surfaces;

/// A front face that lies this share of the distance behind a back is the other side of the same sheet.
const SAME_SHEET: f32 = 1e-4;

/// The numbers of the triangles to leave out.
pub fn find(scene: &Scene, triangles: &[Triangle], surfaces: &Surfaces, tracer: &Tracer, lens: &Lens) -> Vec<u32> {
    const PIECE: usize = 1 << 12;
    // A lamp stays, or a room that is seen from above would lose its light. Unlit colours are no brighter than 1.
    let may_go = Vec::from_iter(scene.materials.iter().map(|it| it.cut_away && it.emission.value.max_element() <= 1.0));
    if !may_go.contains(&true) {
        return Vec::new();
    }
    let in_piece = |(piece, triangles): (usize, &[Triangle])| {
        let sight = |(number, triangle): (u32, &Triangle)| {
            let ray =
                may_go[surfaces.material(number)].then(|| lens.ray_to(triangle.0.iter().sum::<Vec3>() / 3.0))??;
            // Rounding moves the middle off its triangle, and at the outline of a closed object, past the whole object.
            let crossing = intersect_in_f64(&MollerTrumbore, &ray, triangle).filter(|crossing| !crossing.front)?;
            Some((number, Ray { t_max: crossing.t as f32 * (1.0 + SAME_SHEET), ignore: [number; 2], ..ray }))
        };
        let (numbers, rays): (Vec<u32>, Vec<Ray>) = ((piece * PIECE) as u32..).zip(triangles).filter_map(sight).unzip();
        let (rays, hits) = (&rays, &mut vec![None; rays.len()]);
        tracer.trace_batch(Batch { query: Query::Any, rays, hits, filter: None, skip_hidden_backs: true, probe: None });
        Vec::from_iter(numbers.into_iter().zip(hits).filter_map(|(number, hit)| hit.is_none().then_some(number)))
    };
    triangles.par_chunks(PIECE).enumerate().flat_map_iter(in_piece).collect()
}
