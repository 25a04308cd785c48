//! Finds the flat lamps that are mounted on a wall or ceiling, as a Cornell box's is.
//!
//! MTL cannot say which face shines. A back that did would fill the slit behind it with light, which no light sample
//! can aim at, and which speckles the whole room.

use glam::DVec3;

use super::measure::{centre, facing, is_opaque, lamp_radiance, obstacles};
use crate::{Ray, Result, Scene, Triangle};

/// Makes those lamps one-sided.
pub fn mount_lamps(scene: &mut Scene) -> Result<()> {
    let mut lamps = vec![Vec::new(); scene.materials.len()];
    for mesh in scene.meshes.iter().filter(|mesh| lamp_radiance(&scene.materials[mesh.material]).is_some()) {
        lamps[mesh.material].extend(mesh.corners().filter(Triangle::has_area));
    }
    let feelers: Vec<Vec<[Ray; 2]>> = lamps.iter().map(|lamp| feelers(lamp)).collect();
    if feelers.iter().all(Vec::is_empty) {
        return Ok(());
    }
    let walls = obstacles(scene, feelers.concat().as_flattened(), is_opaque)?;
    let is_mounted = |[front, back]: &[Ray; 2]| walls.any_hit(back).is_some() && walls.any_hit(front).is_none();
    for (material, feelers) in scene.materials.iter_mut().zip(feelers) {
        material.one_sided = !feelers.is_empty() && feelers.iter().all(is_mounted);
    }
    Ok(())
}

/// Short rays from the front and the back of a lamp, near the corners of some of its triangles. None unless it is flat.
fn feelers(lamp: &[Triangle]) -> Vec<[Ray; 2]> {
    let area: f64 = lamp.iter().map(|&triangle| facing(triangle).length()).sum();
    let front = lamp.iter().map(|&triangle| facing(triangle)).sum::<DVec3>() / area;
    let reach = (0.1 * area.sqrt() * front).as_vec3();
    let places = |&triangle: &Triangle| triangle.0.map(|corner| corner.lerp(centre(triangle).as_vec3(), 0.3));
    let rays = |origin| [reach, -reach].map(|direction| Ray { t_max: 1.0, ..Ray::new(origin, direction) });
    let some = lamp.iter().step_by(lamp.len() / 64 + 1).take_while(|_| front.length() > 0.99);
    some.flat_map(places).map(rays).collect()
}
