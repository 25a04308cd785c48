//! Finds the flat lamps that are mounted on a wall or ceiling, as a Cornell box's is.
//!
//! MTL cannot say which face shines. A back that did would fill the slit behind it with light, which no light sample
//! can aim at, and which speckles the whole room.

use glam::DVec3;

use super::measure::{Obstacles, around, centre, facing, lamp_radiance};
use crate::{Ray, Result, Scene, Triangle};

/// Makes those lamps one-sided.
pub fn mount_lamps(scene: &mut Scene) -> Result<()> {
    let mut lamps = vec![Vec::new(); scene.materials.len()];
    for mesh in scene.meshes.iter().filter(|mesh| lamp_radiance(&scene.materials[mesh.material]).is_some()) {
        lamps[mesh.material].extend(mesh.corners().filter(Triangle::has_area));
    }
    let mut feelers: Vec<Vec<Ray>> = lamps.iter().map(|lamp| feelers(lamp)).collect();
    if feelers.iter().all(Vec::is_empty) {
        return Ok(());
    }
    let walls = Obstacles::new(scene, around(feelers.iter().flatten()), |_, _| true)?.tracer;
    for rays in &mut feelers {
        // Each becomes a ray from the front, whose unit is the gap behind.
        let turn = |ray: &Ray| {
            Some(Ray { t_max: f32::MAX, ..Ray::new(ray.origin, -walls.closest_hit(ray)?.t * ray.direction) })
        };
        *rays = rays.iter().map(turn).collect::<Option<_>>().unwrap_or_default();
    }
    // Without a room before it, a wide panel over a floor would pass for a lamp on that floor.
    let room = Obstacles::new(scene, around(feelers.iter().flatten()), |_, _| true)?.tracer;
    for (material, rays) in scene.materials.iter_mut().zip(feelers) {
        let reaches_far = rays.iter().filter(|ray| room.closest_hit(ray).is_some_and(|hit| hit.t > 10.0));
        material.one_sided = 2 * reaches_far.count() > rays.len();
    }
    Ok(())
}

/// Short rays from the back of a lamp, near the corners of some of its triangles. None unless it is flat.
fn feelers(lamp: &[Triangle]) -> Vec<Ray> {
    let area: f64 = lamp.iter().map(|&triangle| facing(triangle).length()).sum();
    let front = lamp.iter().map(|&triangle| facing(triangle)).sum::<DVec3>() / area;
    let backward = (-0.1 * area.sqrt() * front).as_vec3();
    let places = |&triangle: &Triangle| triangle.0.map(|corner| corner.lerp(centre(triangle).as_vec3(), 0.3));
    let some = lamp.iter().step_by(lamp.len() / 64 + 1).take_while(|_| front.length() > 0.99);
    some.flat_map(places).map(|origin| Ray { t_max: 1.0, ..Ray::new(origin, backward) }).collect()
}
