//! Finds the flat lamps that are mounted on a wall or ceiling, as a Cornell box's is.
//!
//! MTL cannot say which face shines. A back that did would fill the slit behind it with light, which no light sample
//! can aim at, and which speckles the whole room.

use glam::DVec3;

use super::measure::{Obstacles, around, centre, lamp_radiance};
use crate::{Ray, Result, Scene, Triangle};

/// Makes those lamps one-sided.
pub fn mount_lamps(scene: &mut Scene) -> Result<()> {
    let mut lamps = vec![Vec::new(); scene.materials.len()];
    for mesh in scene.meshes.iter().filter(|mesh| lamp_radiance(&scene.materials[mesh.material]).is_some()) {
        lamps[mesh.material].extend(mesh.corners().filter(Triangle::has_area));
    }
    let feelers: Vec<Vec<Ray>> = lamps.iter().map(|lamp| feelers(lamp)).collect();
    // Each becomes a ray from the front, whose unit is the gap behind.
    let turn =
        |(ray, gap): (&Ray, Option<f32>)| Some(Ray { t_max: f32::MAX, ..Ray::new(ray.origin, -gap? * ray.direction) });
    let turned = feelers.iter().zip(distances(scene, &feelers)?).map(|(rays, gaps)| rays.iter().zip(gaps).map(turn));
    let forward: Vec<Vec<Ray>> = turned.map(|rays| rays.collect::<Option<_>>().unwrap_or_default()).collect();
    // Without a room before it, a wide panel over a floor would pass for a lamp on that floor.
    for (material, depths) in distances(scene, &forward)?.into_iter().enumerate() {
        let far = depths.iter().filter(|&&depth| depth > Some(10.0)).count();
        scene.materials[material].one_sided = 2 * far > depths.len();
    }
    Ok(())
}

/// How far each ray of each lamp gets. Most models have no such ray, and are not searched.
fn distances(scene: &Scene, lamps: &[Vec<Ray>]) -> Result<Vec<Vec<Option<f32>>>> {
    if lamps.iter().all(Vec::is_empty) {
        return Ok(vec![Vec::new(); lamps.len()]);
    }
    let walls = Obstacles::new(scene, around(lamps.iter().flatten()), |_, _| true)?.tracer;
    Ok(lamps.iter().map(|rays| rays.iter().map(|ray| Some(walls.closest_hit(ray)?.t)).collect()).collect())
}

/// Short rays from the back of a lamp, near the corners of some of its triangles. None unless it is flat.
fn feelers(lamp: &[Triangle]) -> Vec<Ray> {
    let area: f64 = lamp.iter().map(|triangle| triangle.facing().length()).sum();
    let front = lamp.iter().map(Triangle::facing).sum::<DVec3>() / area;
    let backward = (-0.1 * area.sqrt() * front).as_vec3();
    let places = |&triangle: &Triangle| triangle.0.map(|corner| corner.lerp(centre(triangle).as_vec3(), 0.3));
    let some = lamp.iter().step_by(lamp.len() / 64 + 1).take_while(|_| front.length() > 0.99);
    some.flat_map(places).map(|origin| Ray { t_max: 1.0, ..Ray::new(origin, backward) }).collect()
}
