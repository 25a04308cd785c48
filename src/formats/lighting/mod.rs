//! Light for models that were not made to light themselves: a sky, or else a lamp at the camera.

mod measure;
mod mounted;

use std::f32::consts::PI;

use glam::{DVec3, Vec3};
use measure::{PROBES, all_round, centre, facing, is_opaque, lamp_radiance, obstacles};
pub(super) use mounted::mount_lamps;
use rayon::prelude::*;

use crate::Result;
use crate::geometry::{Aabb, Ray, Triangle};
use crate::scene::{Environment, Light, Mesh, Scene};

/// The irradiance that shows a white surface as white. A sky of radiance 1 gives it.
pub(super) const FULL_LIGHT: f32 = PI;

/// Gives the neutral sky to a scene that has some light of its own, but too little to be seen by: a glowing dial, say.
/// The renderer sees to scenes with none.
pub(super) fn fill_in(scene: &mut Scene) -> Result<()> {
    let glows = glows(scene);
    if (glows && !is_lit_by_lamps(scene)?) || (!glows && !scene.lights.is_empty()) {
        // Some sky always stays: without it, metal has nothing to reflect and shadows are black.
        let lacking = (1.0 - typical_irradiance(scene) / FULL_LIGHT).max(0.2);
        scene.environment = Some(Environment { color: Vec3::splat(lacking), ..Environment::neutral() });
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

/// Whether lamps light a room or a stage that the camera sees into, and are not just a glowing part of an object.
fn is_lit_by_lamps(scene: &Scene) -> Result<bool> {
    // The lamps' radiance, spread over every surface. A Cornell box has about 0.1.
    const ENOUGH: f64 = 0.02;
    // The share of their light that must land on the model. A box with one side open catches five sixths.
    const CAUGHT: f64 = 0.7;
    let add = |sums: (f64, DVec3), (area, moment)| (sums.0 + area, sums.1 + moment);
    let of_triangle = |triangle| (facing(triangle).length(), facing(triangle).length() * centre(triangle));
    let of_mesh =
        |mesh: &Mesh| mesh.corners().filter(Triangle::is_finite).map(of_triangle).fold((0.0, DVec3::ZERO), add);
    // Summed in order, so that the threads change no bit.
    let (area, moment) =
        Vec::from_par_iter(scene.meshes.par_iter().map(of_mesh)).into_iter().fold((0.0, DVec3::ZERO), add);
    // Each lamp's triangle, with the power of all up to it.
    let (mut lamps, mut power) = (Vec::new(), 0.0);
    for mesh in &scene.meshes {
        let Some(radiance) = lamp_radiance(&scene.materials[mesh.material]) else { continue };
        for lamp in mesh.corners().filter(Triangle::has_area) {
            power += f64::from(radiance) * facing(lamp).length();
            lamps.push((power, lamp));
        }
    }
    if power <= ENOUGH * area {
        return Ok(false);
    }
    let lamp_at = |share: f64| lamps[lamps.partition_point(|&(up_to, _)| up_to < share * power)].1;

    // Without a camera the scene is seen from +Z, and from there a closed room would be black.
    let inside = centre(lamp_at(0.5)).lerp(moment / area, 0.25).as_vec3();
    let (direction, t_max) = scene.camera.eye.map_or((Vec3::Z, f32::MAX), |eye| (eye - inside, 1.0));
    let to_viewer = Ray { t_max, ..Ray::new(inside, direction) };
    if obstacles(scene, &[to_viewer], |_| true)?.any_hit(&to_viewer).is_some() {
        return Ok(false);
    }

    // The shares are shuffled, so that each lamp gets directions from all round.
    let shine = |(at, around): (usize, DVec3)| {
        let lamp = lamp_at(((at * 77 % PROBES) as f64 + 0.5) / PROBES as f64);
        let direction = (facing(lamp).normalize() + around) * area.sqrt();
        // It starts a little way out, to miss a wall that the lamp lies in.
        Ray { t_min: 1e-4, t_max: f32::MAX, ..Ray::new(centre(lamp).as_vec3(), direction.as_vec3()) }
    };
    let rays = Vec::from_iter(all_round().enumerate().map(shine));
    let model = obstacles(scene, &rays, |_| true)?;
    Ok(rays.iter().filter_map(|ray| model.any_hit(ray)).count() as f64 >= CAUGHT * PROBES as f64)
}

/// Puts a light at the model's own camera, if that is shut in a room where neither the sky nor a sun can reach.
pub(super) fn add_headlight(scene: &mut Scene) -> Result<()> {
    let only_suns = scene.lights.iter().all(|light| matches!(light, Light::Sun { .. }));
    let is_within = |&eye: &Vec3| only_suns && !glows(scene) && scene.bounds().meets(Aabb::point(eye));
    let (Some(eye), Some(target)) = (scene.camera.eye.filter(is_within), scene.camera.target) else { return Ok(()) };
    let ray = |way: DVec3| Ray { t_max: f32::MAX, ..Ray::new(eye, way.as_vec3()) };
    let walls = obstacles(scene, &Vec::from_iter(all_round().map(ray)), is_opaque)?;
    let reach = |way: DVec3| walls.closest_hit(&ray(way)).map(|hit| f64::from(hit.t) * way);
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

fn glows(scene: &Scene) -> bool {
    scene.meshes.iter().any(|mesh| scene.materials[mesh.material].emission.value != Vec3::ZERO)
}
