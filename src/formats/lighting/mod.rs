//! Light for models that were not made to light themselves: a sky, or else a lamp at the camera.

mod lit;
mod measure;
mod mounted;

use std::f32::consts::PI;

use glam::{DVec3, Vec3};
use measure::{EVERYWHERE, Obstacles, PROBES, all_round, centre};
pub(super) use mounted::mount_lamps;

use crate::Result;
use crate::geometry::{Aabb, Ray, Triangle};
use crate::scene::{Environment, Light, Mesh, Scene};

/// The irradiance that shows a white surface as white. A sky of radiance 1 gives it.
pub(super) const FULL_LIGHT: f32 = PI;

/// Lamps that light this share of the picture directly leave the rest to their bounced light, as in a Cornell box.
const WELL_LIT: f32 = 0.55;

/// Gives the neutral sky to a scene that has some light of its own, but too little to be seen by: a glowing dial, say.
/// The renderer sees to scenes with none.
pub(super) fn fill_in(scene: &mut Scene) -> Result<()> {
    if scene.lights.is_empty() && scene.meshes.iter().all(|mesh| glow(scene, mesh) == 0.0) {
        return Ok(());
    }
    let dark = 1.0 - lit::share(scene)? / WELL_LIT;
    if dark > 0.0 {
        // Under punctual lights some sky always stays: without it, metal has nothing to reflect and shadows are black.
        let lacking = (1.0 - typical_irradiance(scene) / FULL_LIGHT).max(0.2);
        scene.environment = Some(Environment { color: Vec3::splat(dark * lacking), ..Environment::neutral() });
    }
    Ok(())
}

/// What the sun, point and spot lights give the better-lit parts of the scene, leaving shadows and slopes aside.
pub(super) fn typical_irradiance(scene: &Scene) -> f32 {
    let places = scene.triangles().step_by(scene.triangle_count() / 256 + 1).map(|triangle| centre(triangle).as_vec3());
    let at = |place| scene.lights.iter().map(|light| irradiance(light, place)).sum::<Vec3>().max_element();
    let mut lit: Vec<f32> = places.map(at).filter(|value| value.is_normal()).collect();
    lit.sort_by(f32::total_cmp);
    lit.get(lit.len() * 3 / 4).copied().unwrap_or(0.0)
}

fn irradiance(light: &Light, place: Vec3) -> Vec3 {
    match *light {
        Light::Sun { irradiance, .. } => irradiance,
        Light::Spot { position, direction, outer_angle, .. }
            if direction.dot((place - position).normalize()) < libm::cosf(outer_angle.to_radians()) =>
        {
            Vec3::ZERO
        }
        Light::Point { position, intensity } | Light::Spot { position, intensity, .. } => {
            intensity / place.distance_squared(position)
        }
    }
}

/// Puts a light at the model's own camera, if that is shut in a room where neither the sky nor a sun can reach.
pub(super) fn add_headlight(scene: &mut Scene) -> Result<()> {
    let only_suns = scene.lights.iter().all(|light| matches!(light, Light::Sun { .. }));
    let is_within = |&eye: &Vec3| only_suns && scene.bounds().meets(Aabb::point(eye)) && hardly_glows(scene);
    let (Some(eye), Some(target)) = (scene.camera.eye.filter(is_within), scene.camera.target) else { return Ok(()) };
    let walls = Obstacles::new(scene, EVERYWHERE, |_, _| true)?.tracer;
    let reach = |way: DVec3| walls.closest_hit(&Ray::new(eye, way.as_vec3())).map(|hit| f64::from(hit.t) * way);
    let Some(around) = all_round().map(reach).collect::<Option<Vec<_>>>() else { return Ok(()) };

    // It is as bright as the nearer things in view need. Light that bounces round a closed room about doubles it.
    let forward = (target.as_dvec3() - eye.as_dvec3()).normalize();
    let mut in_view = Vec::from_iter(all_round().filter_map(|way| Some(reach(forward + 0.3 * way)?.length())));
    in_view.sort_by(f64::total_cmp);
    let Some(&near) = in_view.get(in_view.len() / 10) else { return Ok(()) };
    let intensity = Vec3::splat(0.4 * FULL_LIGHT * (near * near) as f32);
    // Close to a wall it would make a hot spot, whose light is found only by chance.
    let clear = around.iter().map(|way| way.clamp_length_max(near)).sum::<DVec3>() / PROBES as f64;
    scene.lights.push(Light::Point { position: eye + clear.as_vec3(), intensity });
    scene.environment.get_or_insert_with(Environment::neutral);
    Ok(())
}

fn glow(scene: &Scene, mesh: &Mesh) -> f64 {
    scene.materials[mesh.material].emission.value.max_element().into()
}

/// Whether all that glows, spread over every surface, would still look black.
fn hardly_glows(scene: &Scene) -> bool {
    let area = |mesh: &Mesh| {
        mesh.corners().filter(Triangle::is_finite).map(|triangle| triangle.facing().length()).sum::<f64>()
    };
    scene.meshes.iter().map(|mesh| (glow(scene, mesh) - 0.002) * area(mesh)).sum::<f64>() < 0.0
}
